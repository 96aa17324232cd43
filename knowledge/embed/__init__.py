"""Turning text into vectors. Nothing here imports Django, and nothing heavy loads before a model is asked for."""
