"""Which of a folder's files make up each FlowCam run."""

from collections.abc import Sequence
from contextlib import suppress

from cellwarden.errors import InputError
from cellwarden.flow.readers.flowcam import header
from cellwarden.flow.readers.names import (
    LIST,
    RUN_SUMMARY,
    SETTINGS,
    SIDE_FILES,
    base,
    collage_number,
    is_image,
)
from cellwarden.flow.readers.shelves import Shelf

NO_LIST = f"these are a FlowCam's files, but the run's .lst file is missing; {header.UNFINISHED}"
_SIGNS = (SETTINGS, RUN_SUMMARY, "_bin.tif", "cal_image_000001.tif")


def runs_among(shelf: Shelf, names: Sequence[str]) -> list[list[str]]:
    """For each list file in one folder, that file and then those that belong to it."""
    titles = {
        name: found
        for name in names
        if name[-4:].casefold() == LIST and (found := _titles(shelf, name))
    }
    if not titles:
        return []
    by_title: dict[str, list[str]] = {}
    for name in names:
        if title := _title(name):
            by_title.setdefault(title, []).append(name)
    if len(titles) == 1:
        # A list may have been merged from several runs, and then names the collages of all.
        [(listing, own)] = titles.items()
        collages = [name for name in names if collage_number(name)]
        side = [name for title in own for name in by_title.get(title, ())]
        return [list(dict.fromkeys([listing, *side, *collages]))]
    return [
        [listing, *(name for title in own for name in by_title.get(title, ()))]
        for listing, own in titles.items()
    ]


def unlisted(names: Sequence[str]) -> list[str]:
    """The files of a run that lacks its list, in a folder that has none."""
    signs = [name for name in names if name.lower().endswith(_SIGNS)]
    if not signs or not all(map(collage_number, filter(is_image, names))):
        return []
    return list(dict.fromkeys([*filter(_title, names), *signs]))


def may_belong(name: str) -> bool:
    return bool(_title(name)) or name.casefold().endswith(LIST)


def _titles(shelf: Shelf, listing: str) -> list[str]:
    """A run's name now, and when it was saved. None if the list is another program's."""
    titles = [base(listing).removesuffix(LIST)]
    # Opening the run will tell what is wrong with it.
    with suppress(InputError), shelf.open(listing) as file:
        if not header.is_list(head := file.read(header.HEAD_BYTES)):
            return []
        if first := collage_number(header.parse_header(head).first_row.get(header.COLLAGE, "")):
            titles.append(first[0])
    return list(dict.fromkeys(titles))


def _title(name: str) -> str | None:
    """The run after which a collage or a side file is named."""
    if collage := collage_number(name):
        return collage[0]
    name = base(name)
    return next((name.removesuffix(end) for end in SIDE_FILES if name.endswith(end)), None)
