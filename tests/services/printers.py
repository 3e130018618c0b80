"""A printer's gateway as its own process, at a simulated bench that outlives it."""

import subprocess

from cellwarden.printing import Bench, PlantedCurve, Simulation, set_up_simulated
from cellwarden_services.cli import demo_screen
from cellwarden_services.cli.local.home import Home
from tests.platform.probes import eventually
from tests.services.harness import COMMAND, environment

NAME = "Printer ä"


class Workbench:
    def __init__(self, up, project, folder, **simulation):
        curves = {drug: PlantedCurve(ec50=x) for drug, x in demo_screen.PLANTED_EC50.items()}
        set_up_simulated(folder / "printer", Simulation(curves=curves, **simulation))
        (port,) = Home(folder).configure(["monitor"]).ports.values()
        self.folder, self.metrics = folder, f"http://127.0.0.1:{port}/metrics"
        self.client, self.bench = up.client(project), Bench(folder / "printer")
        self._variables = environment(
            CELLWARDEN_URL=up.url,
            CELLWARDEN_TOKEN=project.json("POST", "/tokens", json={"name": "printer"})["token"],
            CELLWARDEN_PRINTER=str(folder / "printer"),
            CELLWARDEN_STATE_FOLDER=str(folder / "state"),
            CELLWARDEN_INSTRUMENT=NAME,
            CELLWARDEN_MONITOR_PORT=str(port),
        )

    def __enter__(self):
        self.bench.__enter__()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.bench.__exit__()
        self.client.close()

    def start(self):
        before = [machine.revision for machine in self.client.machines()]
        self.process = subprocess.Popen([*COMMAND, "serve", "printer"], env=self._variables)

        def reported():
            assert self.process.poll() is None
            return [machine.revision for machine in self.client.machines()] != before

        eventually(reported, "the gateway", pause_s=0.2)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def machine(self):
        (machine,) = self.client.machines()
        return machine

    def run(self, screen, task):
        """Start a task on the first lid, and answer its questions. Gives the last status."""
        self.client.run_lid(screen.id, 1, task, self.machine)
        return demo_screen.attend(self.client, self.machine.id).status

    def doses_ul(self, plan):
        """What each drop that is still on the first lid has really been given."""
        (dish,) = self.bench.world().dishes.values()
        drops = {d.name: dish.at(d.x_mm, d.y_mm) for d in plan.lid(1).drops if d.solution}
        return {name: drop.added_ul for name, drop in drops.items() if drop}
