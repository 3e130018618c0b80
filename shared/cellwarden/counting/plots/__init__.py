"""The dashboard's interactive figures."""
