"""A folder's gateway: one thread watches a folder, and another sends what the first has spooled.

Neither waits for the other, so a share that hangs and a facility that is away each stop only one.
"""

from cellwarden.assay import assays
from cellwarden_services.gateways.process import Process
from cellwarden_services.gateways.settings import FolderSettings, options_of
from cellwarden_services.gateways.watcher import Watcher


def serve_folder(service: str, assay_name: str) -> None:
    """Be the gateway for an assay's files until SIGTERM or Ctrl-C."""
    settings, assay = FolderSettings.load(), assays()[assay_name]
    options = options_of(assay)
    process = Process(service, assay.name, settings)
    process.repeat("folder", Watcher(assay, options, settings, process.spool).poll, settings.poll_s)
    chosen = options.model_dump_json(exclude_defaults=True)
    process.run(f"watching {settings.watch_folder} with the options {chosen}")
