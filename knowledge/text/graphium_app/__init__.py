"""Reading the files of the Graphium app, and writing its documents in our notation."""
