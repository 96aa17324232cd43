"""Reads. Each takes an actor and starts from `visible_to(actor)`."""
