"""The programs that run beside instruments, and bring their measurements to the API."""

FOLDER_GATEWAYS = ("chip-scanner", "flow", "microscope")
GATEWAYS = (*FOLDER_GATEWAYS, "printer")
"""Each has a module of its name, with a `serve()`."""
