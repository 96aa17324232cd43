"""Getting the text out of files and web pages. Nothing here imports Django."""
