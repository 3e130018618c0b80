"""What `--out` writes: a folder for each measurement, and a table and a page for them all."""

from cellwarden.report.folder import Entry, check_outputs, folder_names, write_all, write_one

__all__ = ["Entry", "check_outputs", "folder_names", "write_all", "write_one"]
