"""Reading values and steps out of a note that has no labels."""
