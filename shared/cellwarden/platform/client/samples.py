"""Submitting, listing and changing samples."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cellwarden.assay import Source, Strict
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.client.base import InProject
from cellwarden.platform.manifest import Manifest, as_text

_LONG_POLL_S = 20


class Samples(InProject):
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
        self._download("samples", path, _query(wanted))

    def _upload(self, path: Path) -> tuple[str, int]:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            size = file.tell()
            if digest not in self._uploaded:
                self._api.request("PUT", f"{self._base}/files/{digest}", content=file)
                self._uploaded.add(digest)
        return digest, size


def _query(wanted: rest.Filter | None) -> dict[str, Any]:
    return wanted.model_dump(mode="json", exclude_defaults=True) if wanted else {}
