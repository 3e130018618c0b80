"""Figures of a picture, a lid and a screen, for reports and the dashboard."""
