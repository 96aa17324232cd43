"""References to papers and books: reading them from bibliography files, and writing them out."""
