"""The demo's drug screen: designed, printed on a simulated bench and analysed, all by the API."""

import sys
import time
from pathlib import Path

from cellwarden.platform import rest
from cellwarden.platform.client import Client
from cellwarden.platform.errors import SetupError
from cellwarden.printing import PlantedCurve, Simulation, set_up_simulated
from cellwarden.screens.design import Control, Design, Drug
from cellwarden_services.cli.printer import Printer

PRINTER = "demo-printer"
PLANTED_EC50 = {"Etoposide": 4.0}
DESIGN = Design(
    name="Demo screen",
    cells="mIMCD3",
    drugs=(Drug(name="Etoposide", top=100, dilution=3, steps=7),),
    positive=Control(name="Staurosporine", dose=20),
    rows=7,
    columns=7,
)
_PATIENCE_S = 300


def set_up_bench(folder: Path) -> None:
    curves = {drug: PlantedCurve(ec50=ec50) for drug, ec50 in PLANTED_EC50.items()}
    set_up_simulated(folder, Simulation(curves=curves))


def demonstrate_screen(client: Client, printer_name: str = PRINTER) -> rest.Screen:
    screen = client.design_screen(DESIGN)
    (printer,) = (machine for machine in client.machines() if machine.name == printer_name)
    print("\nA drug screen on a simulated printer, through its gateway:\n", flush=True)
    for lid in screen.lids:
        for stage in rest.STAGES:
            client.run_lid(screen.id, lid.number, stage, client.machine(printer.id))
            status = attend(client, printer.id).status
            print(f"  {status.activity}", flush=True)
            if status.state != "idle":
                raise SetupError(f"The simulated printer did not {stage} {lid.name}.")
    screen = analysed(client, screen.id)
    _show(screen)
    return screen


def attend(client: Client, machine_id: str) -> rest.Machine:
    """Be the operator of a simulated machine, until it is at rest or silent."""
    machine = client.machine(machine_id)
    while not (machine.status.at_rest or machine.silent):
        if question := machine.status.question:
            client.answer(machine, **question.suggested)
        machine = client.changed(machine)
    return machine


def analysed(client: Client, screen_id: str) -> rest.Screen:
    """The screen, once each lid has arrived and has a result or has failed."""
    deadline_s = time.monotonic() + _PATIENCE_S
    while not all(lid.measurement for lid in client.screen(screen_id).lids):
        if time.monotonic() > deadline_s:
            raise SetupError("The printer's gateway has not sent its lid; see its log.")
        time.sleep(0.2)
    for one in client.screen(screen_id).measurements:
        client.wait(client.measurement(one.id))
    return client.screen(screen_id)


def _show(screen: rest.Screen) -> None:
    for one in screen.missing:
        print(f"{one.name} is missing: {one.cause}.", file=sys.stderr)
    if screen.result and (summary := screen.result.summary):
        planted = ", ".join(f"{ec50:g} µM for {drug}" for drug, ec50 in PLANTED_EC50.items())
        print()
        Printer().summary(f"{screen.name}: {summary.headline}", summary, screen.result.warnings)
        print(f"The EC50 that was planted is {planted}.", flush=True)
