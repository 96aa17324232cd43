"""Storing a vault or a bundle of the Graphium app."""
