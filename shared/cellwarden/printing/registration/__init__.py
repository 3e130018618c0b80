"""Finds a lid's drops again, with a camera that sees less than one of them at a time."""
