"""Reads doses and responses from a table, long or wide, and analyses them."""
