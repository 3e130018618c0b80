"""The flow imaging microscope's gateway: run folders, zips, and folders of images."""

from cellwarden_services.gateways.folder import serve_folder


def serve() -> None:
    serve_folder("flow", "flow")
