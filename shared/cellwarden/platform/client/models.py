"""Trainings, and the models that they make."""

import time
from collections.abc import Iterator
from pathlib import Path

from cellwarden.learning.model import LOGS, Model
from cellwarden.platform import rest
from cellwarden.platform.client.base import InProject

_TRAINING_POLL_S = 0.25


class Models(InProject):
    def train(self, request: rest.TrainingRequest) -> rest.Training:
        """Start a training. Once this returns, it ends in a model or a visible failure."""
        return self._call(rest.Training, "POST", "/trainings", json=request.model_dump(mode="json"))

    def watch(self, training: rest.Training) -> Iterator[rest.Training]:
        """The training again and again, and last of all once it is finished."""
        yield training
        while not training.finished:
            time.sleep(_TRAINING_POLL_S)
            training = self._call(rest.Training, "GET", f"/trainings/{training.id}")
            yield training

    def trainings(self) -> Iterator[rest.Training]:
        return self._pages(rest.Page[rest.Training], "/trainings", {})

    def cancel(self, training_id: str) -> rest.Training:
        return self._call(rest.Training, "POST", f"/trainings/{training_id}/cancel")

    def models(self) -> Iterator[rest.Model]:
        return self._pages(rest.Page[rest.Model], "/models", {})

    def model(self, version: int) -> rest.Model:
        return self._call(rest.Model, "GET", f"/models/{version}")

    def promote(self, version: int) -> rest.Model:
        return self._call(rest.Model, "POST", f"/models/{version}/promote")

    def roll_back(self, version: int) -> rest.Model | None:
        """Withdraw a promoted model, and give the one that serves in its place."""
        return self._call(rest.RolledBack, "POST", f"/models/{version}/rollback").promoted

    def download_model(self, version: int, folder: Path) -> None:
        """Write the folder that `--model` takes, with any TensorBoard logs."""
        Model.check_destination(folder)
        model = self.model(version)
        Model.read(lambda name: self.file(model.files[name])).save(folder)
        for name, digest in model.logs.items():
            path = folder / LOGS / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.file(digest))
