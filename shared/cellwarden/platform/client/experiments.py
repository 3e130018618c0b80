"""Experiments."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from cellwarden.platform import rest
from cellwarden.platform.client.base import InProject


class Experiments(InProject):
    def new_experiment(self, wanted: rest.NewExperiment) -> rest.Experiment:
        body = wanted.model_dump(mode="json")
        return self._call(rest.Experiment, "POST", "/experiments", json=body)

    def experiments(self) -> Iterator[rest.Experiment]:
        """Newest first."""
        return self._pages(rest.Page[rest.Experiment], "/experiments", {})

    def experiment(self, experiment_id: str) -> rest.ExperimentState:
        """With what its measurements give together as they now are, and those that are missing."""
        return self._call(rest.ExperimentState, "GET", f"/experiments/{experiment_id}")

    def add_to(self, experiment_id: str, ids: Sequence[str], part: str | None = None) -> list[str]:
        return self._for_each(ids, "POST", f"/experiments/{experiment_id}/add", {"part": part})

    def remove_from(self, experiment_id: str, ids: Sequence[str]) -> list[str]:
        return self._for_each(ids, "POST", f"/experiments/{experiment_id}/remove", {})

    def start_over(self, experiment_id: str, part: str, attempt: int) -> None:
        """Give up this attempt at a part, so that a machine can start it anew."""
        path = f"{self._base}/experiments/{experiment_id}/repeat"
        self._api.request("POST", path, json={"part": part, "attempt": attempt})

    def export_experiment(
        self, experiment_id: str, path: Path, table: Literal["result", "measurements"] = "result"
    ) -> None:
        """Write a `.csv` or `.xlsx` file."""
        self._download(f"experiments/{experiment_id}/{table}", path, {})
