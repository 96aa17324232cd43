"""Defining object types, and bringing in their objects."""
