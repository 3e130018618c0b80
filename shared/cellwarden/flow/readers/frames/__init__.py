"""Cuts particles from whole frames."""
