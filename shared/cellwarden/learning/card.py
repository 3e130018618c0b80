"""The model card: everything about a model but its weights. Each kind of model adds to it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from cellwarden.assay import Analysis, Cell, Strict, Summary, assays
from cellwarden.errors import InputError

NETWORK = "model.onnx"
SIMULATED = "The model was trained only on simulated samples."
SEED: Any = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same model.")


class UnfitModelError(InputError):
    """The model is sound, but not for this measurement."""


class Member(Strict):
    """One sample that a model was trained on."""

    name: str
    label: str
    """What it taught, in words: its class, or what was marked on it."""
    group: str | None


class Score(Strict):
    """How well a model does on samples that it did not see."""

    validation: str
    """How the samples were held out, in words."""
    independently_validated: bool


class Measure(NamedTuple):
    """One figure of a score, for people to read."""

    name: str
    value: str
    note: str


class Card(Strict):
    """What every kind of model states."""

    format_version: Literal[1] = 1
    code_version: str
    assay: str
    protocol: str
    simulated: bool
    """Whether every training sample was simulated."""
    settings: Strict
    score: Score
    warnings: tuple[str, ...]
    samples: tuple[Member, ...]
    sha256: dict[str, str]
    """Of each ONNX file, by its name."""

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the model's ONNX files."""
        return (NETWORK,)

    @property
    @abstractmethod
    def learned(self) -> str:
        """What it was taught, in a few words."""

    @abstractmethod
    def measures(self) -> Sequence[Measure]:
        """The held-out score, its main figure first."""

    @abstractmethod
    def summary(self) -> Summary:
        """The held-out score in a line, with its details as the table."""

    @abstractmethod
    def record(self) -> dict[str, Cell]:
        """What this kind of card adds to a spreadsheet of models."""

    @abstractmethod
    def tables(self) -> Mapping[str, list[dict[str, Cell]]]:
        """The score's details as spreadsheets, by file name without its extension."""

    def qualified(self, headline: str) -> str:
        """A score must not travel without these."""
        if not self.score.independently_validated:
            headline += ", not independently validated"
        return f"{headline}, on simulated samples" if self.simulated else headline

    def check(self, analysis: Analysis[Any], *, allow_simulated: bool = False) -> None:
        """Raise `UnfitModelError` unless the model may speak of this measurement."""
        if not isinstance(analysis.result, assays()[self.assay].result):
            raise UnfitModelError(f"the model is for another assay, {self.assay}")
        self.check_protocol(analysis)
        self.check_origin(simulated=analysis.result.simulated, allow_simulated=allow_simulated)

    def check_protocol(self, analysis: Analysis[Any]) -> None:
        if (protocol := assays()[self.assay].protocol(analysis)) != self.protocol:
            raise self.unfit_for(protocol)

    def unfit_for(self, protocol: str) -> UnfitModelError:
        return UnfitModelError(
            f"the model is for another protocol: it was trained on {self.protocol}, "
            f"and this is {protocol}"
        )

    def check_origin(self, *, simulated: bool, allow_simulated: bool) -> None:
        if self.simulated and not (simulated or allow_simulated):
            raise UnfitModelError(
                "the model was trained only on simulated samples, so it says nothing about a real "
                "one; train on your own samples"
            )


class _Heading(BaseModel, defer_build=True):
    format_version: Literal[1]
    assay: str


def read_card(values: object) -> Card:
    """The kind of card that its assay declares. Raises `ValidationError` or `InputError`."""
    heading = _Heading.model_validate(values)
    if heading.assay not in assays():
        raise InputError(f"the model is for another assay, {heading.assay}")
    return assays()[heading.assay].training.card.model_validate(values)
