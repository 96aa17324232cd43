"""Reading text: Markdown, labels, tokens and diagrams. Nothing here imports Django."""
