"""One module for each version of the records' format."""
