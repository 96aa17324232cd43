"""A PDF page as paragraphs, headings and tables, worked out from where its characters stand."""
