"""The model card: everything about a model but its weights. Each kind of model adds to it."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar, Literal

from pydantic import BaseModel

from cellwarden.assay import Strict, Summary, assays
from cellwarden.errors import InputError

NETWORK = "model.onnx"


class Member(Strict):
    """One sample that a model was trained on."""

    name: str
    label: str
    """What it taught, in words: its class, or what was marked on it."""
    group: str | None


class Card(Strict):
    """What every kind of model states."""

    files: ClassVar[tuple[str, ...]] = (NETWORK,)
    """The names of the model's ONNX files."""

    format_version: Literal[1] = 1
    code_version: str
    assay: str
    protocol: str
    simulated: bool
    """Whether every training sample was simulated."""
    warnings: tuple[str, ...]
    samples: tuple[Member, ...]
    sha256: dict[str, str]
    """Of each ONNX file, by its name."""

    @abstractmethod
    def summary(self) -> Summary:
        """The held-out score, with its details as the table."""


class _Heading(BaseModel, defer_build=True):
    format_version: Literal[1]
    assay: str


def read_card(values: object) -> Card:
    """The kind of card that its assay declares. Raises `ValidationError` or `InputError`."""
    heading = _Heading.model_validate(values, from_attributes=True)
    if heading.assay not in assays():
        raise InputError(f"the model is for another assay, {heading.assay}")
    return assays()[heading.assay].card.model_validate(values)
