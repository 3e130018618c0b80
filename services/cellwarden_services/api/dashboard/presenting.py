"""What the templates need to know about results, as `show`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from cellwarden.assay import Plot, Strict, Summary, assays
from cellwarden.images.options import ImageOptions
from cellwarden.learning.agreement import Agreement
from cellwarden.learning.card import Card
from cellwarden.learning.classes import folded as folded
from cellwarden.learning.verdict import percent as percent
from cellwarden.platform import rest
from cellwarden_services.api.grading.sides import gradable

_UNITS = {"ul": "µl", "mm": "mm", "cm": "cm", "s": "s", "percent": "%"}
_FLAG = re.compile(r"(?<!\S)--([a-z-]+)(?: \w+(?:\|\w+)+)?")


@dataclass(frozen=True)
class Field:
    """One of an assay's options or settings, as a form shows it."""

    name: str
    description: str
    choices: list[JsonValue] | None
    is_text: bool
    default: JsonValue

    @property
    def label(self) -> str:
        return _label(self.name)


def _label(name: str) -> str:
    words, _, last = name.rpartition("_")
    if words and last in _UNITS and not words.endswith("_per"):
        return f"{_label(words)} ({_UNITS[last]})"
    return name.replace("_", " ").capitalize()


def classifies(assay: str) -> bool:
    return assays()[assay].training.classifies


def from_labels(assay: str) -> bool:
    return assays()[assay].training.from_labels


def is_gradable(assay: str) -> bool:
    return assay in gradable()


def graders(card: Card) -> Agreement | None:
    return gradable()[card.assay].agreement(card) if is_gradable(card.assay) else None


def is_shipped(assay: str) -> bool:
    return assays()[assay].training.shipped


def takes_images(assay: str) -> bool:
    return issubclass(assays()[assay].options, ImageOptions)


def summary(assay: str, result: rest.Result) -> Summary:
    declared = assays()[assay]
    return declared.summarise(declared.result.model_validate(result.values))


def as_json(plot: Plot) -> dict[str, Any]:
    return vars(plot) | {"gallery": plot.gallery and vars(plot.gallery)}


def warnings(result: rest.Result) -> list[Any]:
    own = result.values.get("warnings")
    return [
        *(result.verdict.warnings if result.verdict else ()),
        *(own if isinstance(own, list) else ()),
    ]


def sentence(cause: str) -> str:
    """A cause is written to follow a file's name in a terminal; here it stands alone."""
    cause = _FLAG.sub(_option, cause)
    return cause[:1].upper() + cause[1:].removesuffix(".") + "."


def _option(flag: re.Match[str]) -> str:
    """A command-line flag, as the option's field is called in a form."""
    name = flag[1].replace("-", "_")
    if not any(name in assay.options.model_fields for assay in assays().values()):
        return flag[0]
    return f"the option “{_label(name)}”"


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB"


def fields(options: type[Strict], methods: Sequence[str] = ()) -> list[Field]:
    """`methods` are the choices of a field called method. Lists and nested models are left out."""
    found = []
    for name, schema in options.model_json_schema()["properties"].items():
        kind = schema.get("anyOf", [schema])[0]
        if kind.get("type") in ("array", None):
            continue
        choices = [True, False] if kind.get("type") == "boolean" else kind.get("enum")
        if methods and name == "method":
            choices = list(methods)
        is_text = kind.get("type") == "string"
        found.append(
            Field(name, schema.get("description", ""), choices, is_text, schema["default"])
        )
    return found
