"""A typed client of the API."""

import hashlib
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, TypeAdapter

from cellwarden.assay import Source, Strict
from cellwarden.errors import InputError
from cellwarden.learning.model import LOGS, Model
from cellwarden.platform import rest
from cellwarden.platform.connection import Connection
from cellwarden.platform.errors import SetupError
from cellwarden.platform.manifest import Manifest, as_text

_LONG_POLL_S = 20
_TRAINING_POLL_S = 0.25


class Client:
    """Works in one project: the named one, the token's own, or for an owner `default`.

    Raises `InputError` if the API refuses a request, `SetupError` if it refuses the caller, and
    `OutageError` after `patience_s` without an answer. `on_outage` hears of each wait.
    """

    def __init__(
        self,
        url: str,
        token: str,
        project: str | None = None,
        *,
        create: bool = True,
        patience_s: float = 60,
        on_outage: Callable[[str], None] = lambda _: None,
    ) -> None:
        """With `create`, an owner's token makes the project if it is new."""
        self._api = Connection(url, token, patience_s, on_outage)
        self._uploaded: set[str] = set()
        try:
            self.project = self._open(project and as_text(project), create=create)
        except InputError as error:
            raise SetupError(f"No project at {url}: {error}.") from error
        self._base = f"/projects/{self.project.id}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._api.close()

    def submit(
        self,
        assay: str,
        source: Source,
        options: Strict,
        name: str | None = None,
        details: rest.Details | None = None,
        instrument: str | None = None,
    ) -> rest.Measurement:
        """Upload a measurement. Once this returns, the facility keeps it."""
        try:
            manifest = Manifest.of(source, self._upload)
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror})") from error
        sample = {"name": as_text(name) if name else as_text(source.name)[: rest.MAX_NAME]}
        submission = {
            "assay": assay,
            "sample": sample | (details.model_dump() if details else {}),
            "instrument": instrument,
            "manifest": manifest.model_dump(mode="json"),
            "options": options.model_dump(mode="json", exclude_defaults=True),
        }
        return self._call(rest.Measurement, "POST", "/measurements", json=submission)

    def deliver(
        self, submission: rest.Submission, files: Sequence[Path], retry_key: str
    ) -> rest.Measurement:
        """Like `submit`, for a sender that keeps its request and key across restarts."""
        try:
            for file in files:
                self._upload(file)
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror})") from error
        body = submission.model_dump(mode="json")
        return self._call(rest.Measurement, "POST", "/measurements", retry_key, json=body)

    def measurement(self, measurement_id: str, wait_s: float = 0) -> rest.Measurement:
        path = f"/measurements/{measurement_id}"
        return self._call(rest.Measurement, "GET", path, params={"wait_s": wait_s})

    def wait(self, measurement: rest.Measurement) -> rest.Measurement:
        """The measurement once it has a result or has failed. The API answers as that happens."""
        while measurement.state == "pending":
            measurement = self.measurement(measurement.id, _LONG_POLL_S)
        return measurement

    def measurements(self, wanted: rest.Filter | None = None) -> Iterator[rest.Row]:
        """Newest first."""
        return self._pages(rest.Page[rest.Row], "/measurements", _query(wanted))

    def edit(self, ids: Sequence[str], changes: rest.Changes) -> list[str]:
        """Set fields of many samples, and give the ids of those that changed."""
        body = {"changes": changes.model_dump(exclude_unset=True)}
        return self._for_each(ids, "PATCH", "/measurements", body)

    def reprocess(self, ids: Sequence[str], *, reanalyse: bool = False) -> list[str]:
        """Add a result with the promoted model, and give the ids of those that were not busy."""
        return self._for_each(ids, "POST", "/measurements/reprocess", {"reanalyse": reanalyse})

    def import_sheet(self, path: Path) -> rest.SheetReport:
        with path.open("rb") as file:
            return self._call(rest.SheetReport, "POST", "/sample-sheet", content=file)

    def export(self, path: Path, wanted: rest.Filter | None = None) -> None:
        """Write samples with their results to a `.csv` or `.xlsx` file."""
        if (suffix := path.suffix.lower()) not in (".csv", ".xlsx"):
            raise InputError("the file's name must end in .csv or .xlsx")
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with draft.open("wb") as file:
                url = f"{self._base}/exports/samples{suffix}"
                self._api.request("GET", url, file, params=_query(wanted))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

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

    def file(self, sha256: str) -> bytes:
        return self._api.request("GET", f"{self._base}/files/{sha256}")

    def _open(self, name: str | None, *, create: bool) -> rest.Project:
        owner = rest.Identity.model_validate_json(self._api.request("GET", "/me")).owner
        name = name or ("default" if owner else None)
        listed = self._api.request("GET", "/projects")
        for project in TypeAdapter(list[rest.Project]).validate_json(listed):
            if name in (None, project.name):
                return project
        if not (owner and create):
            raise InputError(f"there is none called {name!r} that this token opens")
        made = self._api.request("POST", "/projects", json={"name": name})
        return rest.Project.model_validate_json(made)

    def _upload(self, path: Path) -> tuple[str, int]:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            size = file.tell()
            if digest not in self._uploaded:
                self._api.request("PUT", f"{self._base}/files/{digest}", content=file)
                self._uploaded.add(digest)
        return digest, size

    def _call[A: BaseModel](
        self, answer: type[A], method: str, path: str, retry_key: str = "", **arguments: Any
    ) -> A:
        # Every try carries the same key, so one whose answer was lost does not act twice.
        key = {"Idempotency-Key": retry_key or uuid.uuid4().hex}
        body = self._api.request(method, self._base + path, headers=key, **arguments)
        return answer.model_validate_json(body)

    def _pages[A: BaseModel](
        self, kind: type[rest.Page[A]], path: str, query: dict[str, Any]
    ) -> Iterator[A]:
        while True:
            page = self._call(kind, "GET", path, params=query)
            yield from page.items
            if page.next is None:
                return
            query = query | {"before": page.next}

    def _for_each(
        self, ids: Sequence[str], method: str, path: str, body: dict[str, Any]
    ) -> list[str]:
        changed: list[str] = []
        for start in range(0, len(ids), rest.MAX_SELECTED):
            some = {"ids": ids[start : start + rest.MAX_SELECTED]}
            changed += self._call(rest.Changed, method, path, json=body | some).ids
        return changed


def _query(wanted: rest.Filter | None) -> dict[str, Any]:
    return wanted.model_dump(mode="json", exclude_defaults=True) if wanted else {}
