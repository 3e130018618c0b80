"""A trained model, in memory and as a folder of ONNX and JSON."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

from cellwarden.errors import InputError
from cellwarden.learning.card import Card

CARD, CLASSIFIER, GATE = "card.json", "model.onnx", "gate.onnx"
LOGS = "tensorboard"
MAX_FILE_BYTES = 2**30


@dataclass(frozen=True)
class Model:
    card: Card
    classifier: bytes
    """ONNX: from the card's `view` to the logits of its classes."""
    gate: bytes
    """ONNX: from the card's `gate_view` to the distance from each class."""

    def files(self) -> dict[str, bytes]:
        card = self.card.model_dump_json(indent=1).encode()
        return {CLASSIFIER: self.classifier, GATE: self.gate, CARD: card}

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> Model:
        """Raise `InputError` unless the files are whole and belong together."""
        try:
            card = Card.model_validate_json(files[CARD])
        except ValidationError as error:
            newer = error.errors()[0]["loc"] == ("format_version",)
            cause = "is from a newer Cellwarden" if newer else "is damaged"
            raise InputError(f"the model's {CARD} {cause}") from error
        for name in (CLASSIFIER, GATE):
            if sha256(files[name]).hexdigest() != card.sha256.get(name):
                raise InputError(f"the model's {name} is damaged, or belongs to another model")
        return cls(card, files[CLASSIFIER], files[GATE])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # The card goes first and comes last, so that an interrupted save cannot mix two models.
        (folder / CARD).unlink(missing_ok=True)
        for name, content in self.files().items():
            (folder / name).write_bytes(content)

    @staticmethod
    def check_destination(folder: Path) -> None:
        """Refuse a folder that holds files, unless of a model or of an interrupted training."""
        is_ours = any((folder / name).exists() for name in (CARD, CLASSIFIER, LOGS))
        if folder.is_dir() and any(folder.iterdir()) and not is_ours:
            raise InputError("the folder holds other files; choose a new one for the model")

    @classmethod
    def load(cls, folder: Path) -> Model:
        paths = {name: folder / name for name in (CARD, CLASSIFIER, GATE)}
        for name, path in paths.items():
            if not path.is_file():
                raise InputError(f"this is not a folder made by `cellwarden train`: no {name}")
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES >> 20} MiB")
        return cls.from_files({name: path.read_bytes() for name, path in paths.items()})
