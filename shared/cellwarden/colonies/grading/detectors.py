"""Retrains the detectors on the marks in a training's folder."""

from collections.abc import Mapping
from dataclasses import dataclass

from cellwarden.learning.card import Member


@dataclass(frozen=True)
class Detectors:
    files: Mapping[str, bytes]
    scores: Mapping[str, float]
    simulated: bool
    warnings: tuple[str, ...]
    members: tuple[Member, ...]
