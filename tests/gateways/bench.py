"""A watcher on a real folder, with a clock that the test moves."""

from cellwarden.assay import Refusal, Source, Strict
from cellwarden.errors import InputError
from cellwarden_services.gateways.settings import Watching
from cellwarden_services.gateways.spool import Spool
from cellwarden_services.gateways.watcher import Watcher

SETTLE_S, PATIENCE_S = 3, 300
PLATE = ("1.scan", "2.scan", "3.scan")


class Toy:
    """A scan is a file that ends in END, or a folder called plate… with three of them."""

    name = "toy"

    def passes_over(self, file):
        return file.suffix != ".scan"

    def find(self, path, _options):
        if not path.is_dir():
            yield Source(path, (path,)) if path.exists() else Refusal(str(path), "gone")
        elif path.name.startswith("plate"):
            yield Source(path, tuple(sorted(path.glob("*.scan"))))
        else:
            for entry in sorted(path.iterdir()):
                if entry.is_dir() or not self.passes_over(entry):
                    yield from self.find(entry, _options)

    def check(self, source, _options):
        if source.path.is_dir() and len(source.files) < len(PLATE):
            raise InputError("spots are missing")
        if not all(file.read_bytes().endswith(b"END") for file in source.files):
            raise InputError("it is cut short")


class Bench:
    def __init__(self, folder, assay=None, options=None, keep_free_bytes=0, **settings):
        self.watched, self.state = folder / "watched", folder / "state"
        self.watched.mkdir(exist_ok=True)
        self.assay, self.options = assay or Toy(), options or Strict()
        self.keep_free_bytes = keep_free_bytes
        self.settings = Watching(
            watch_folder=self.watched, settle_s=SETTLE_S, patience_s=PATIENCE_S, **settings
        )
        self.now_s = 0.0
        self.spool = None
        self.restart()

    def restart(self):
        if self.spool:
            self.spool.journal.close()
        self.spool = Spool(self.state, self.assay.name, None, self.keep_free_bytes)
        self.watcher = Watcher(
            self.assay, self.options, self.settings, self.spool, lambda: self.now_s
        )

    def wait(self, seconds=SETTLE_S):
        """Poll now, and once more after so long."""
        self.watcher.poll()
        self.now_s += seconds
        self.watcher.poll()

    def write(self, name, content):
        path = self.watched / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def spooled(self):
        """Each sample's name, with the content of its files."""
        parcels = map(self.spool.parcel, self.spool.journal.outbox())
        return [
            (submission.sample.name, b"".join(file.read_bytes() for file in source.files))
            for submission, source in parcels
        ]

    def names(self):
        return [name for name, _ in self.spooled()]
