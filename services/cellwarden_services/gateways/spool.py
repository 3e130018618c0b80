"""The measurements that a gateway has taken and the facility has yet to accept.

A parcel is a folder of files and a row in the journal. The row is written after the files and
removed before them, so a kill can leave only a folder with no row, which the next start removes.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event as Flag

from cellwarden.assay import Source, Strict
from cellwarden.platform import rest
from cellwarden.platform.errors import OutageError
from cellwarden.platform.manifest import NOTICE, as_text
from cellwarden_services.gateways.copies import Copy, source_in
from cellwarden_services.gateways.journal import Journal, Taken


class Spool:
    def __init__(self, state: Path, assay: str, instrument: str | None, keep_free_bytes: int):
        self._folder = state / "spool"
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        self.journal = Journal(state / "journal.sqlite")
        self.filled = Flag()
        """Set whenever a parcel is added."""
        self._assay, self._instrument = assay, instrument
        self._keep_free_bytes = keep_free_bytes
        for name in {path.name for path in self._folder.iterdir()} - {*self.journal.outbox()}:
            shutil.rmtree(self._folder / name, ignore_errors=True)

    @contextmanager
    def draft(self, source: Source, size_bytes: int) -> Iterator[Copy]:
        """A copy that is removed again unless it is added."""
        if shutil.disk_usage(self._folder).free - size_bytes < self._keep_free_bytes:
            raise OutageError(f"the disk of {self._folder} is too full for {source.path.name}")
        folder = self._folder / uuid.uuid4().hex
        try:
            yield Copy.of(source, folder)
        finally:
            if not self.journal.holds(folder.name):
                shutil.rmtree(folder, ignore_errors=True)

    def add(
        self,
        copy: Copy,
        taken: Taken,
        sample: str,
        options: Strict | None,
        place: rest.Place | None = None,
    ) -> None:
        """All that will be sent is fixed here, so that every try is the same request."""
        submission = rest.Submission(
            assay=self._assay,
            sample=rest.Sample(name=as_text(sample)[: rest.MAX_NAME]),
            instrument=self._instrument,
            manifest=copy.manifest,
            options=options.model_dump(mode="json", exclude_defaults=True) if options else {},
            place=place,
        )
        copy.flush()
        self.journal.take(taken, copy.endings, (copy.folder.name, submission.model_dump_json()))
        self.filled.set()

    def add_notice(self, name: str, cause: str, version: object) -> bool:
        """Tell the facility of a measurement that it cannot be given, once for each `version`.

        It gets a note in its place, which fails there with that cause.
        """
        text = os.fsencode(f"{name}: {cause}\n{version}\n")
        taken = Taken(hashlib.sha256(text).hexdigest(), name, complete=False)
        if self.journal.taken(taken.content):
            return False
        with TemporaryDirectory(dir=self._folder) as folder:
            (note := Path(folder, NOTICE)).write_bytes(text)
            with self.draft(Source(note, (note,)), len(text)) as copy:
                self.add(copy, taken, f"{name[-100:]} was not sent: {cause}", None)
        return True

    def parcel(self, parcel: str) -> tuple[rest.Submission, Source]:
        submission = rest.Submission.model_validate_json(self.journal.submission(parcel))
        return submission, source_in(self._folder / parcel, submission.manifest)

    def remove(self, parcel: str) -> None:
        self.journal.sent(parcel)
        shutil.rmtree(self._folder / parcel, ignore_errors=True)
