"""The interactive figures of the dashboard."""
