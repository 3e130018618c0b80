"""The printer's gateway: it runs screens at an operator's command, and sends each finished lid."""

from contextlib import ExitStack, suppress

from cellwarden.assay import assays
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError, SetupError
from cellwarden.printing import Station
from cellwarden_services.gateways.link import Link
from cellwarden_services.gateways.printer.machine import Printer
from cellwarden_services.gateways.printer.shelf import Shelf
from cellwarden_services.gateways.process import Process
from cellwarden_services.gateways.settings import PrinterSettings, options_of


def serve() -> None:
    settings = PrinterSettings.load()
    options = options_of(assays()[rest.SCREEN_ASSAY])
    process = Process(rest.PRINTER, rest.SCREEN_ASSAY, settings)
    folder = settings.printer.expanduser()
    with ExitStack() as stack:
        try:
            station = stack.enter_context(Station(folder))
        except (InputError, OSError) as error:
            raise SetupError(f"{folder}: {error}.") from error
        shelf = Shelf(process.state / "lids", process.spool, options)
        printer = Printer(station, shelf)
        link = Link(settings, process.name, process.key, printer)
        process.repeat("commands", link.listen, 0, after_trouble_s=1)
        process.repeat("reports", link.report, 0.1, after_trouble_s=1)
        process.repeat("lids", shelf.spool_finished, 0.2, after_trouble_s=30)

        def wind_up() -> None:
            printer.switch_off()
            with suppress(OutageError, SetupError):
                link.report()

        process.run(f"waiting for an operator, with the printer in {folder}", wind_up)
