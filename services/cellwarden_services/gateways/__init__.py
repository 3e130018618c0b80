"""The programs that run beside instruments, and bring their measurements to the API."""

GATEWAYS = ("chip-scanner", "flow")
"""Each has a module of its name, with a `serve()`."""
