"""The chip scanner's gateway: stitched images, or folders with one image a spot."""

from cellwarden_services.gateways.folder import serve_folder


def serve() -> None:
    serve_folder("chip-scanner", "counting")
