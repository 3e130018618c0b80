"""A trained model, in memory and as a folder of ONNX and JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from cellwarden.errors import InputError
from cellwarden.learning.card import NETWORK, Card, read_card

CARD, LOGS = "card.json", "tensorboard"
MAX_FILE_BYTES = 2**30


def digests(onnx: Mapping[str, bytes]) -> dict[str, str]:
    """For a card's `sha256`."""
    return {name: sha256(content).hexdigest() for name, content in onnx.items()}


def parse_card(content: bytes) -> Card:
    try:
        return read_card(from_json(content))
    except InputError:
        raise
    except ValueError as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        newer = first and (first["loc"], first["type"]) == (("format_version",), "literal_error")
        cause = "is from a newer Cellwarden" if newer else "is damaged"
        raise InputError(f"the model's {CARD} {cause}") from error


@dataclass(frozen=True)
class Model:
    card: Card
    onnx: Mapping[str, bytes]
    """By the names in the card's `files`."""

    @property
    def network(self) -> bytes:
        """The main ONNX file."""
        return self.onnx[NETWORK]

    def files(self) -> dict[str, bytes]:
        return {**self.onnx, CARD: self.card.model_dump_json(indent=1).encode()}

    @classmethod
    def read(cls, file: Callable[[str], bytes]) -> Model:
        """`file` gives each by its name. Raises `InputError` unless they are whole and match."""
        card = parse_card(file(CARD))
        onnx = {name: file(name) for name in card.files}
        for name, digest in digests(onnx).items():
            if digest != card.sha256.get(name):
                raise InputError(f"the model's {name} is damaged, or belongs to another model")
        return cls(card, onnx)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # The card goes first and comes last, so that an interrupted save cannot mix two models.
        (folder / CARD).unlink(missing_ok=True)
        for name, content in self.files().items():
            (folder / name).write_bytes(content)

    @staticmethod
    def check_destination(folder: Path) -> None:
        """Refuse a folder that holds files, unless of a model or of an interrupted training."""
        is_ours = any((folder / name).exists() for name in (CARD, NETWORK, LOGS))
        if folder.is_dir() and any(folder.iterdir()) and not is_ours:
            raise InputError("the folder holds other files; choose a new one for the model")

    @classmethod
    def load(cls, folder: Path) -> Model:
        def file(name: str) -> bytes:
            if not (path := folder / name).is_file():
                raise InputError(f"this is not a folder made by `cellwarden train`: no {name}")
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES >> 20} MiB")
            return path.read_bytes()

        return cls.read(file)
