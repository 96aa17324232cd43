"""Importing a folder: finding its files, knowing them again, and storing them in short batches."""
