"""Tables of measurements: finding them in a file, typing their columns, and asking them."""
