"""Writes. Each is a function that takes an actor and runs inside one `operation(...)`."""
