"""The phase-contrast microscope's gateway: images of cultures."""

from cellwarden_services.gateways.folder import serve_folder


def serve() -> None:
    serve_folder("microscope", "colonies")
