"""Reads what `cellwarden train flow` is given: control runs, labelled crops and references."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.flow import readers
from cellwarden.flow.card import REFERENCE
from cellwarden.flow.declaration import ASSAY
from cellwarden.flow.fingerprint.controls import MAX_CLASSES, Control
from cellwarden.flow.options import Options
from cellwarden.flow.particles import Particles
from cellwarden.flow.readers.names import LIST, ZIP, is_image
from cellwarden.flow.readers.pictures import Pictures
from cellwarden.flow.readers.shelves import Zip
from cellwarden.learning.classes import folded, some_of, spelled_alike
from cellwarden.learning.contract import Example
from cellwarden.learning.labelled import Labelled, find_labelled
from cellwarden.learning.side import Analyse

_FEWEST_UNLABELLED = 3
MAX_CROPS = 500_000


@dataclass(frozen=True)
class Crop:
    control: Control
    """Of one particle."""
    simulated: bool


Taught = Example | Crop


def is_reference(label: str) -> bool:
    return folded(label) in (REFERENCE, f"{REFERENCE}s")


def check_labels(labels: Sequence[str]) -> None:
    classes = list(dict.fromkeys(spelled_alike([n for n in labels if not is_reference(n)])))
    if len(classes) == 1:
        raise InputError(
            f"there is only one class, {classes[0]}; fingerprints need two or more, "
            f"and the monitor needs runs labelled {REFERENCE}"
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"there are {len(classes):,} classes, such as {some_of(classes, 2)}, "
            f"past the limit of {MAX_CLASSES}"
        )


def read(data: Path, options: Options, analyse: Analyse) -> Iterator[Taught | Refusal]:
    if not (data.is_file() and data.suffix.casefold() == ZIP):
        yield from _in_folder(data, options, analyse)
        return
    with TemporaryDirectory(prefix="cellwarden-") as scratch:
        for item in _in_folder(_unpacked(data, Path(scratch)), options, analyse):
            if isinstance(item, Refusal):
                item = Refusal(*(t.replace(scratch, str(data)) for t in (item.source, item.cause)))
            yield item


def _unpacked(file: Path, folder: Path) -> Path:
    """The folder that holds the classes. `Zip` passes over names that would lead out of it."""
    archive = Zip(file)
    for place, names in archive.folders():
        (folder / place).mkdir(parents=True, exist_ok=True)
        for name in names:
            (folder / name).write_bytes(archive.read(name))
    inside = list(folder.iterdir())
    is_wrapped = len(inside) == 1 and inside[0].is_dir() and not is_reference(inside[0].name)
    return inside[0] if is_wrapped else folder


def _in_folder(folder: Path, options: Options, analyse: Analyse) -> Iterator[Taught | Refusal]:
    def find(path: Path) -> Iterator[Source | Refusal]:
        is_one = is_image(path.name) and path.is_file()
        return iter([Source(path, (path,))]) if is_one else ASSAY.find(path, options)

    found = find_labelled(ASSAY, folder, options, find)
    labelled = [item for item in found if isinstance(item, Labelled)]
    if _are_unlabelled(folder, labelled):
        labelled = [replace(item, label=REFERENCE) for item in labelled]
    yield from (item for item in found if isinstance(item, Refusal))
    check_labels([item.label for item in labelled])

    runs = []
    files: dict[Path, dict[str, Labelled]] = defaultdict(dict)
    for item in labelled:
        source = item.source
        if is_reference(item.label) or not all(is_image(file.name) for file in source.files):
            runs.append(item)
        elif source.path in source.files or source.path == folder / item.label:
            files[source.files[0].parent] |= {file.name: item for file in source.files}
        else:
            runs.append(item)
    if sum(map(len, files.values())) > MAX_CROPS:
        raise InputError(f"there are more than {MAX_CROPS:,} labelled crops; choose some")
    for place, own in files.items():
        try:
            run = readers.open_run(Source(place, [place / name for name in own]), options)
            if isinstance(run, Pictures) and not run.whole_frames:
                yield from list(_crops(run, own))
            else:
                runs += {id(item): item for item in own.values()}.values()
        except InputError as error:
            yield Refusal(str(place), str(error))
    for item, outcome in zip(runs, analyse([item.source for item in runs]), strict=True):
        if isinstance(outcome, Refusal):
            yield outcome
        else:
            name = str(item.source).removeprefix(f"{folder}/")
            yield Example(name, item.label, item.group, outcome, item.cytometry)


def _are_unlabelled(folder: Path, labelled: Sequence[Labelled]) -> bool:
    """Whether each subfolder is itself a FlowCam run with a number in its name, as no class has."""
    return len(labelled) >= _FEWEST_UNLABELLED and all(
        item.source.path == folder / item.label
        and re.search(r"\d", item.label)
        and any(file.suffix.casefold() == LIST for file in item.source.files)
        for item in labelled
    )


def _crops(run: readers.Run, files: dict[str, Labelled]) -> Iterator[Crop]:
    for batch in run.batches():
        for row, name in enumerate(batch.names):
            item = files.get(name) or files[name.rpartition("#")[0]]
            one = Particles(
                batch.crops[row : row + 1], batch.diameters_um[row : row + 1], run.um_per_px
            )
            yield Crop(Control(name, item.group, item.label, item.cytometry, one), run.simulated)
