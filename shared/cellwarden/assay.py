"""What an assay declares, and how the command line and the services find it.

An assay is a package of `cellwarden` with a `declaration` module that holds an `ASSAY`. Every
command loads every declaration, so a declaration must not import numpy until it is used.
"""

import importlib
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cellwarden.arrays import Numbers
    from cellwarden.learning.card import Card
    from cellwarden.learning.contract import Progress
    from cellwarden.learning.model import Model
    from cellwarden.learning.side import Learning
    from cellwarden.learning.verdict import Verdict


class Strict(BaseModel):
    """The base of every model that crosses a boundary."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Result(Strict):
    """An assay's answer for one measurement; its fields are the keys of `--json`."""

    format_version: int = 1
    warnings: tuple[str, ...] = ()
    simulated: bool = False
    """Whether the measurement says that it came from a simulator."""


@dataclass(frozen=True)
class Source:
    """Where one measurement lies on disk."""

    path: Path
    """The file or folder that stands for the measurement."""
    files: Sequence[Path]
    """Every raw file that belongs to it: `path`, files beside it, or files under it."""
    part: str | None = None
    """Which measurement is meant, in a file that holds several."""

    def __str__(self) -> str:
        return str(self.path) if self.part is None else f"{self.path}#{self.part}"

    @property
    def name(self) -> str:
        """What to call the sample when its owner gives no name."""
        return self.part or (
            self.path.stem if self.path in self.files else self.path.resolve().name
        )


@dataclass(frozen=True)
class Refusal:
    """An input that gives no result, and why."""

    source: str
    cause: str

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sorting key by which `sample 2` comes before `sample 10`."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


Cell = str | float | None


@dataclass(frozen=True)
class Analysis[ResultT: Result]:
    """A result, with the arrays from which its figures are drawn."""

    result: ResultT
    arrays: Mapping[str, Numbers]

    @classmethod
    def from_npz(cls, result: ResultT, npz: bytes) -> Analysis[ResultT]:
        """The arrays stay compressed, and each is unpacked whenever it is asked for."""
        import numpy as np

        return cls(result, np.load(io.BytesIO(npz)))

    def npz(self) -> bytes:
        """The arrays as a compressed `.npz` file; equal arrays give equal bytes."""
        import numpy as np

        buffer = io.BytesIO()
        arrays = {**self.arrays, "format_version": np.array(self.result.format_version)}
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()


@dataclass(frozen=True)
class Summary:
    """A result in words and rounded figures, for a terminal or a page."""

    headline: str
    """The answer in one line."""
    facts: Mapping[str, str]
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    standing: Literal["good", "warn", "bad"] | None = None
    """How a page colours the headline, if it is a pass or a fail. A bad one is an alert."""


@dataclass(frozen=True)
class Gallery:
    """Small pictures under a figure. A click anywhere on it shows the 40 that lie nearest."""

    sheet: str
    """The address of one image that holds them all, in rows of `columns` squares."""
    columns: int
    notes: Sequence[str]
    """A few words on each."""
    points: Sequence[Sequence[float]] = ()
    """Each one's x and y in the figure, or its x alone. With none, the first 40 always show."""
    start: Sequence[float] = ()
    """The point that is shown before any click."""
    title: str = ""
    """Of those that always show."""


@dataclass(frozen=True)
class Plot:
    """An interactive figure, as plotly.js takes it.

    A point's `customdata` is where a click leads: a sample's link in a comparison, and on a
    sample's own page the name of one of its images.
    """

    title: str
    caption: str
    data: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any]
    gallery: Gallery | None = None


@dataclass(frozen=True)
class Compared[ResultT: Result]:
    """One of several samples that are shown together."""

    name: str
    label: str | None
    link: str
    """The address of its own page."""
    result: ResultT
    load: Callable[[], Analysis[ResultT]]
    """Fetches its arrays, which is too slow to do for hundreds."""
    cytometry: Mapping[str, float] = field(default_factory=dict)
    """The share of each class that flow cytometry found in it."""
    arrived: datetime | None = None


@dataclass(frozen=True)
class Part:
    """A measurement's place in an experiment that was planned, such as one lid of a screen."""

    plan: str
    """Equal for all parts of one plan."""
    name: str


@dataclass(frozen=True)
class Pooled:
    """The one answer that several measurements give, such as a screen's potencies."""

    summary: Summary
    records: Sequence[dict[str, Cell]]
    """As spreadsheet rows at full precision."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Together:
    """What a report or an experiment says of its measurements as a whole."""

    plots: Mapping[str, Plot]
    """By file name without its extension."""
    agreement: Summary | None = None
    """With flow cytometry, if any measurement has its values."""
    records: Sequence[dict[str, Cell]] = ()
    """That agreement at full precision."""
    pooled: Pooled | None = None


@dataclass(frozen=True)
class Training:
    """What commands and pages know of an assay's models without loading its `learning`."""

    data: str
    """What `train` reads, as a sentence for its help."""
    options: type[Strict]
    """What a user may say about reading that."""
    settings: type[Strict]
    """What a user may set when training."""
    card: type[Card]
    classifies: bool
    """Whether its models judge finished analyses. If not, `analyse` is given them."""
    from_labels: bool = True
    """Whether a facility's labelled samples teach it. If not, its corrected images do."""
    shipped: bool = False
    """Whether a model comes with Cellwarden, and serves until one is promoted."""
    labels_images: bool = False
    """Whether `classify` takes its models, to label each small image in a measurement."""


@dataclass(frozen=True)
class Demonstration:
    """Values for `up --demo`."""

    samples: Sequence[Mapping[str, Any]] = ()
    """Of `simulation`, for each new sample. With none, they come from a second cohort."""
    options: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For the training, unless a model is shipped."""


class Assay[OptionsT: Strict, ResultT: Result](ABC):
    """Everything that the rest of Cellwarden knows about one assay."""

    name: str
    command: str
    """The command that runs it on files."""
    description: str
    worker: str
    """The service that runs it in a facility."""
    options: type[OptionsT]
    """What a user may set. Each field becomes a command-line option and has a default."""
    result: type[ResultT]
    simulation: type[Strict]
    """What a user may set when simulating, in the same way."""
    study: type[Strict]
    """What a user may set when repeating the paper's studies."""
    training: Training
    demonstration = Demonstration()
    takes_cytometry = False
    """Whether `compare` and `together` set its results against flow cytometry."""
    telltale_file: str | None = None
    """The name of a file that only its measurements have, by which a form suggests it."""

    @abstractmethod
    def find(self, path: Path, options: OptionsT) -> Iterator[Source | Refusal]:
        """The measurements in a file or anywhere under a folder; never nothing."""

    def passes_over(self, file: Path) -> bool:
        """Whether a file's name shows it to be no measurement, such as notes."""
        return False

    def check(self, source: Source, options: OptionsT) -> None:
        """Read a measurement without analysing it; `InputError` if it is damaged or unfinished."""
        return

    @abstractmethod
    def analyse(
        self,
        source: Source,
        options: OptionsT,
        model: Model | None = None,
        progress: Progress | None = None,
    ) -> Analysis[ResultT]:
        """Read and analyse one measurement, or raise `InputError`. `model` is this assay's own.

        An analysis that takes long tells `progress`.
        """

    def label_images(
        self, sources: Sequence[Source], options: OptionsT, model: Model, *, allow_simulated: bool
    ) -> Iterator[tuple[str, Verdict] | Refusal]:
        """Each small image's name and verdict, if `training.labels_images`."""
        return iter(())

    @abstractmethod
    def protocol(self, analysis: Analysis[ResultT]) -> str:
        """In words, what must be equal for one model to serve two measurements."""

    @abstractmethod
    def summarise(self, result: ResultT) -> Summary:
        """The result for people to read."""

    @abstractmethod
    def records(self, result: ResultT) -> list[dict[str, Cell]]:
        """The result as spreadsheet rows at full precision; at least one."""

    @abstractmethod
    def figures(self, analysis: Analysis[ResultT]) -> dict[str, Figure]:
        """The report's figures, by file name without its extension."""

    def galleries(self, analysis: Analysis[ResultT]) -> dict[str, Gallery]:
        """The pictures behind some of those figures, by the figure's name."""
        return {}

    def export(self, analysis: Analysis[ResultT], folder: Path) -> None:
        """Write any further files for `--out` and for download, such as label images."""
        return

    @abstractmethod
    def plots(self, analysis: Analysis[ResultT]) -> Sequence[Plot]:
        """What the dashboard shows of one sample."""

    def compare(self, samples: Sequence[Compared[ResultT]]) -> Sequence[Plot]:
        """What the dashboard shows of several, which may have different protocols."""
        return list(self.together(samples).plots.values())

    def together(self, samples: Sequence[Compared[ResultT]]) -> Together:
        """What a report or an experiment shows of them all. Their arrays are not to be loaded."""
        return Together({})

    def part(self, result: ResultT) -> Part | None:
        """Which part of which plan the measurement says that it is."""
        return None

    def series(self, result: ResultT) -> str | None:
        """The name of what it follows over time, such as a culture. A facility groups by it."""
        return None

    @abstractmethod
    def learning(self) -> Learning[Any]:
        """How its models are trained."""

    @abstractmethod
    def simulate(self, folder: Path, index: int, settings: Any) -> tuple[Path, Path]:
        """Write simulated measurement number `index` and its ground truth; give both paths."""


@cache
def assays() -> dict[str, Assay[Any, Any]]:
    """Every declared assay, by name."""
    declared = sorted(Path(__file__).parent.glob("*/declaration.py"))
    found = (importlib.import_module(f"cellwarden.{d.parent.name}.declaration") for d in declared)
    return {module.ASSAY.name: module.ASSAY for module in found}
