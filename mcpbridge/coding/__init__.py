"""Repositories on this machine, and the code in them."""
