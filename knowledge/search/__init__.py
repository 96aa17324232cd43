"""The word index and ranking."""
