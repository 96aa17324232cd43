"""The bibliography: importing libraries, joining their entries to files, and a person's corrections."""
