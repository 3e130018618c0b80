"""A result as rounded text for people, and as spreadsheet rows."""

from collections.abc import Mapping
from typing import Protocol

from cellwarden.assay import Cell, Summary
from cellwarden.colonies.result import Colonies
from cellwarden.colonies.terms import GRADES, TILE_UM
from cellwarden.learning.verdict import UNKNOWN

FEATURES = {
    "nucleoli_per_tile": "Nucleoli a tile",
    "crack_fraction": "Cracks",
    "differentiating_fraction": "Differentiating nuclei",
}


class Measures(Protocol):
    """Of one image, or of several together."""

    @property
    def confluence(self) -> float: ...
    @property
    def shares(self) -> Mapping[str, float] | None: ...


def in_order(grades: Mapping[str, object]) -> list[str]:
    """From good to poor, then a lab's own names, and last the unknown."""
    ranks = {name: rank for rank, name in enumerate(GRADES)} | {UNKNOWN: len(GRADES) + 1}
    return sorted(grades, key=lambda name: ranks.get(name.casefold(), len(GRADES)))


def shown_shares(own: Measures) -> dict[str, str]:
    shares = own.shares or {}
    return {n: f"{shares[n]:.0%}" for n in in_order(shares) if n != UNKNOWN or shares[n]}


def shown_features(own: Measures) -> dict[str, str]:
    values = {title: getattr(own, name) for name, title in FEATURES.items()}
    return {
        title: f"{value:.1f}" if number == 0 else f"{value:.1%}"
        for number, (title, value) in enumerate(values.items())
        if value is not None
    }


def summarise(result: Colonies) -> Summary:
    shares, features = shown_shares(result), shown_features(result)
    headline = f"{result.confluence:.0%} confluent"
    if shares:
        headline += ": " + ", ".join(f"{share} {name}" for name, share in shares.items())
    elif result.tiles:
        headline += f", {result.nucleoli_per_tile:.1f} nucleoli a tile"
    table = {"Confluence": f"{result.confluence:.1%}", "Tiles": str(len(result.tiles)), **features}
    facts = {
        "grades": ", ".join(f"{share} {name}" for name, share in shares.items())
        or "none without a model for these cells" * bool(result.tiles),
        "scale": f"{result.um_per_px:.4g} µm a pixel, tiles of {TILE_UM} µm",
        "culture": result.culture,
        "day": None if result.day is None else f"{result.day:g}",
        "data": "simulated" * result.simulated,
        "note": " ".join(result.notes),
    }
    stated = {name: words for name, words in facts.items() if words}
    return Summary(headline, stated, list(table), [list(table.values())])


def share_cells(own: Measures) -> dict[str, Cell]:
    shares = own.shares or {}
    return {f"share_{name}": shares[name] for name in in_order(shares)}


def records(result: Colonies) -> list[dict[str, Cell]]:
    """One row for the image; `tiles.csv` has its tiles."""
    own = result.model_dump(include={"culture", "day", "um_per_px", "confluence", *FEATURES})
    more = {"simulated": "yes" if result.simulated else "no", "warnings": " ".join(result.warnings)}
    return [{**own, "tiles": len(result.tiles), **share_cells(result), **more}]


def tile_records(result: Colonies) -> list[dict[str, Cell]]:
    return [
        tile.model_dump(exclude={"probabilities"}, exclude_none=True)
        | {f"probability_{name}": own for name, own in (tile.probabilities or {}).items()}
        for tile in result.tiles
    ]
