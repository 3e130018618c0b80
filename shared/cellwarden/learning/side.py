"""An assay's side of training, whatever kind its models are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cellwarden.assay import Analysis, Refusal, Source, Summary
from cellwarden.learning import classes
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Analyse = Callable[[Sequence[Source]], Iterable[Analysis[Any] | Refusal]]
"""Runs the assay on many measurements, and gives their outcomes in order."""


class Learning[ExampleT](ABC):
    """`options`, `settings` and `card` are of the types that the assay declares."""

    cohorts: Sequence[str]
    """The simulated sets to train on. The first is small, for demonstrations."""
    methods: Sequence[str] = ()
    """What a form offers for the setting `method`, if there is one."""

    @abstractmethod
    def check_installed(self) -> None:
        """Import what training needs, so that a missing package shows before any work."""

    def check_labels(self, labels: Sequence[str]) -> None:
        """Raise `InputError` unless samples with these labels can be learned from."""
        classes.check_labels(labels)

    @abstractmethod
    def read(self, folder: Path, options: Any, analyse: Analyse) -> Iterator[ExampleT | Refusal]:
        """The examples in a folder; never nothing. Raises `InputError` if they cannot serve."""

    @abstractmethod
    def train(
        self, examples: Sequence[ExampleT], settings: Any, progress: Progress, logs: Path
    ) -> Model:
        """Raises `InputError` if nothing can be learned from them."""

    @abstractmethod
    def figures(self, card: Any) -> dict[str, Figure]:
        """The figures of a model's report, by file name without its extension."""

    @abstractmethod
    def write_cohort(self, name: str, folder: Path, settings: Any) -> Iterator[tuple[Path, Path]]:
        """Write a folder that `read` takes, giving the paths of each sample and its ground truth.

        `settings` is the assay's simulation model. Another seed gives other samples of the same
        kind.
        """

    @abstractmethod
    def study(
        self, examples: Sequence[ExampleT], out: Path, settings: Any, progress: Progress
    ) -> Summary:
        """Repeat the studies of the assay's paper; `settings` is the assay's study model."""
