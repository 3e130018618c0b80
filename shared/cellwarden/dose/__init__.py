"""Dose–response curves, Z′ and synergy."""
