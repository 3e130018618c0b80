"""Figures, each described once for the dashboard and the report."""
