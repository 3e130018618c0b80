"""Learning cell types, or any other labels, from fitted relaxometry measurements."""
