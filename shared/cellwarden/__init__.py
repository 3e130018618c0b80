"""Cellwarden's library: one package for each assay, and what they share."""

__version__ = "0.1.0"
