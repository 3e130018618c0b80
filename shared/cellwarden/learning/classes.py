"""Which sets of labels can be learned."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from cellwarden.errors import InputError
from cellwarden.learning.verdict import UNKNOWN

MAX_CLASSES = 200
MAX_SAMPLES = 100_000


class _Sample(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def label(self) -> str: ...


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spaces or the form of a character."""
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def spelled_alike(names: Sequence[str]) -> list[str]:
    """Names that fold alike take their commonest spelling."""
    usual: dict[str, str] = {}
    for name, _ in Counter(" ".join(name.split()) for name in names).most_common():
        usual.setdefault(folded(name), name)
    return [usual[folded(name)] for name in names]


def check_labels(labels: Sequence[str]) -> None:
    """Raise `InputError` unless there are two classes or more, each with two samples or more."""
    if len(labels) > MAX_SAMPLES:
        raise InputError(f"there are {len(labels):,} samples, past the limit of {MAX_SAMPLES:,}")
    counts = Counter(spelled_alike(labels))
    if not counts:
        raise InputError("there is no labelled sample to learn from")
    if len(counts) == 1:
        raise InputError(f"there is only one class, {labels[0]}; training needs at least two")
    if len(counts) > MAX_CLASSES:
        raise InputError(f"there are {len(counts):,} classes, past the limit of {MAX_CLASSES}")
    if any(folded(name) == UNKNOWN for name in counts):
        raise InputError(
            f"the label {UNKNOWN} is the answer for a sample unlike any class; "
            "rename that class, or leave its samples unlabelled"
        )
    if lone := [name for name, count in counts.items() if count == 1]:
        subject = "the class {} has" if len(lone) == 1 else "the classes {} each have"
        raise InputError(
            f"{subject.format(some_of(lone))} only one sample; "
            "a class needs at least two, so that one can be held out"
        )


def without_copies[S: _Sample](samples: Sequence[S], contents: Iterable[Hashable]) -> list[S]:
    """A measurement that is there twice would be tested on itself, so only the first counts."""
    firsts: dict[Hashable, S] = {}
    for sample, content in zip(samples, contents, strict=True):
        first = firsts.setdefault(content, sample)
        if folded(first.label) != folded(sample.label):
            raise InputError(
                f"one measurement is here twice, as {first.name!r} with the label {first.label} "
                f"and as {sample.name!r} with the label {sample.label}; correct one of the labels"
            )
    return list(firsts.values())


def some_of(names: Sequence[str], shown: int = 5) -> str:
    """A list for a sentence, cut short."""
    rest = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {rest} more" if rest > 0 else "")
