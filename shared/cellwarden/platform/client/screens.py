"""Designing spheroid screens, and running them on a printer."""

from pathlib import Path

from cellwarden.platform import rest
from cellwarden.platform.client.machines import Machines
from cellwarden.screens.design import Design


class Screens(Machines):
    def design_screen(self, design: Design | Path) -> rest.Screen:
        """From a design or its spreadsheet. One that cannot be run is an `InputError`."""
        if isinstance(design, Design):
            body = {"design": design.model_dump(mode="json")}
            return self._call(rest.Screen, "POST", "/screens", json=body)
        with design.open("rb") as file:
            query = {"file": design.name}
            return self._call(rest.Screen, "POST", "/screen-sheet", content=file, params=query)

    def screen(self, experiment_id: str) -> rest.Screen:
        """With its plan, each lid's stages, and its result so far."""
        return self._call(rest.Screen, "GET", f"/screens/{experiment_id}")

    def download_bench_sheets(self, experiment_id: str, path: Path) -> None:
        """Write a zip of the plan, its recipes and a page to print."""
        self._save(f"/screens/{experiment_id}/bench", path, {})

    def run_lid(
        self, experiment_id: str, lid: int, task: rest.LidTask, printer: rest.Machine
    ) -> rest.Command:
        """Start a stage, or go on with one that was interrupted. Returns once it has begun."""
        run = rest.LidRun(machine_id=printer.id, revision=printer.revision, lid=lid, task=task)
        return self._order(f"/screens/{experiment_id}/runs", run, halts=False)
