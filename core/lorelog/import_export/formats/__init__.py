"""One module for each format. Its `read` gives findings; those that we export also have `write`."""
