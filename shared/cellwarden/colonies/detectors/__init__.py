"""The three detectors. Each proposes candidates, lets an SVM judge them, and outlines the rest."""

from cellwarden.colonies.detectors.detection import KINDS, Detected, Detectors, Kind
from cellwarden.colonies.detectors.sampling import Block

__all__ = ["KINDS", "Block", "Detected", "Detectors", "Kind"]
