"""Cellwarden's programs: the services, and the command line that starts them."""
