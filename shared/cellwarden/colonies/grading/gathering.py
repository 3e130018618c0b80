"""From graded and labelled images to lessons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import numpy as np

from cellwarden.colonies.grading.lessons import Lessons, Sample
from cellwarden.colonies.grading.tiles import Tiles, name_of
from cellwarden.errors import InputError
from cellwarden.learning.classes import check_labels, folded, some_of, spelled_alike
from cellwarden.learning.concordance import consensus
from cellwarden.learning.contract import Example
from cellwarden.learning.from_grades import MAX_GRADES, Graded
from cellwarden.learning.grouping import Grouping, group

WHOLE = ""
"""In place of a tile's name, for a grade of the whole image."""
_TILES_OF_WHOLE_IMAGES, _FEWEST_OF_ONE = 6000, 12


@dataclass(frozen=True)
class Measured(Graded):
    marked: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By the tile's name, its three features as a person measured them."""


def gather(examples: Sequence[Graded | Example], seed: int) -> Lessons:
    """Raises `InputError` if nothing can be learned from them."""
    images, warnings = _originals([_graded(example) for example in examples], seed)
    samples = _spelled_alike([sample for own in images for sample in _samples(*own)])
    if lost := sum(len(own.votes) - len(tiles) for own, tiles in images if WHOLE not in own.votes):
        warnings.append(f"Left out {lost:,} graded tiles that lack colony or are off their image.")
    if ties := sum(not sample.label for sample in samples):
        warnings.append(f"Left out {ties:,} ties, for which the graders have no consensus.")
    labels = [sample.label for sample in samples if sample.label]
    try:
        check_grades(labels)
    except InputError as error:
        raise InputError(". ".join([str(error), *(w.rstrip(".") for w in warnings)])) from error
    simulated = all(image.analysis.result.simulated for image, _ in images)
    return Lessons(samples, tuple(sorted(set(labels))), _grouping(samples), simulated, (*warnings,))


def check_grades(labels: Sequence[str]) -> None:
    if (count := len(set(map(folded, labels)))) > MAX_GRADES:
        raise InputError(f"there are {count:,} classes, past the limit of {MAX_GRADES}")
    check_labels(labels)


def _graded(example: Graded | Example) -> Graded:
    if isinstance(example, Graded):
        return example
    return Graded(example.name, example.analysis, {WHOLE: {"": example.label}}, example.group)


def _originals(images: Sequence[Graded], seed: int) -> tuple[list[tuple[Graded, Tiles]], list[str]]:
    """Each image once, lest it be tested on itself, with no more tiles than will be used."""
    firsts: dict[bytes, tuple[Graded, Tiles]] = {}
    copies, empty = [], []
    most = _TILES_OF_WHOLE_IMAGES // max(sum(WHOLE in image.votes for image in images), 1)
    for image in images:
        if not (tiles := Tiles.of(image.analysis.arrays)):
            empty.append(image.name)
            continue
        first, _ = firsts.get(content := sha256(tiles.patches.tobytes()).digest(), (image, tiles))
        copies += [image.name] * (image.name != first.name)
        merged = _merged(first, image)
        if WHOLE in merged.votes:
            rows = np.random.default_rng(seed).permutation(len(tiles))[: max(most, _FEWEST_OF_ONE)]
        else:
            rows = np.array([r for name, r in _rows(tiles).items() if name in merged.votes], int)
        firsts[content] = merged, tiles[np.sort(rows)]
    causes = {
        "as copies of other images": copies,
        "where no colony was found, or the pixels are over 1 µm": empty,
    }
    warnings = [f"Left out {some_of(names)}, {why}." for why, names in causes.items() if names]
    return list(firsts.values()), warnings


def _merged(first: Graded, copy: Graded) -> Graded:
    """The grades of single tiles say more than that of their image, and replace it."""
    votes = {name: dict(own) for name, own in first.votes.items() if own}
    for name, own in copy.votes.items():
        for grader, grade in own.items():
            earlier = votes.setdefault(name, {}).setdefault(grader, grade)
            if folded(earlier) != folded(grade):
                raise InputError(
                    f"one image is here twice, as {first.name!r} with the label {earlier} and as "
                    f"{copy.name!r} with the label {grade}{name and f' for tile {name}'}; "
                    "correct one of the labels"
                )
    return replace(first, votes={name: v for name, v in votes.items() if name != WHOLE} or votes)


def _rows(tiles: Tiles) -> dict[str, int]:
    return {name_of(*place): row for row, place in enumerate(tiles.places.tolist())}


def _samples(image: Graded, tiles: Tiles) -> Iterator[Sample]:
    marked = image.marked if isinstance(image, Measured) else {}
    if WHOLE in image.votes:
        own = marked.get(WHOLE) if len(tiles) == 1 else None
        yield Sample(image.name, "", image.votes[WHOLE], image.group, image.line, tiles, own)
        return
    for name, row in _rows(tiles).items():
        place = image.group or image.name, image.line, tiles[row : row + 1]
        yield Sample(image.name, "", image.votes[name], *place, marked.get(name))


def _spelled_alike(samples: Sequence[Sample]) -> list[Sample]:
    """With one spelling of each grade, grader and line, and so with their consensus."""
    grades = iter(spelled_alike([grade for s in samples for grade in s.votes.values()]))
    graders = iter(spelled_alike([grader for s in samples for grader in s.votes]))
    votes = [{next(graders): next(grades) for _ in sample.votes} for sample in samples]
    lines = spelled_alike([sample.line or "" for sample in samples])
    return [
        replace(sample, label=consensus(own.values()) or "", votes=own, line=line or None)
        for sample, own, line in zip(samples, votes, lines, strict=True)
    ]


def _grouping(samples: Sequence[Sample]) -> Grouping:
    """Ties have no say in it. Each joins the rest of its group, or of its image."""
    taught = [sample for sample in samples if sample.label]
    grouping = group(taught)
    numbers = grouping.groups.tolist()
    by_name = {folded(s.group or s.image): n for s, n in zip(taught, numbers, strict=True)}
    own = iter(numbers)
    groups = [next(own) if s.label else by_name.get(folded(s.group or s.image), 0) for s in samples]
    return replace(grouping, groups=np.array(groups))
