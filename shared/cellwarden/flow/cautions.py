"""The warnings of a run's result."""

from collections.abc import Iterator

from cellwarden.arrays import Numbers
from cellwarden.flow import sizes
from cellwarden.flow.card import FlowCard
from cellwarden.flow.result import Flow

_MANY_UNRECOGNISED, MOST_UNRECOGNISED = 0.1, 0.5
"""Past the first there is a warning, and past the second there are no shares."""
_CAUSES = "They may be of another kind, out of focus, or from another instrument."


def of_run(result: Flow, diameters_um: Numbers, card: FlowCard | None) -> Iterator[str]:
    if result.drift and (result.drift.alert or result.drift.score is None):
        yield result.drift.message
    if not result.cells:
        yield _no_cells(result)
    elif result.is_only_debris:
        yield (
            f"Only {result.cells:,} of {result.particles:,} particles pass the size filter, and "
            "narrowly, so they may be the largest debris and there are no shares. For smaller "
            "cells, give --min-um."
        )
    elif (share := (result.unrecognised or 0) / result.cells) > MOST_UNRECOGNISED:
        yield f"{share:.0%} of the cells fit no class, so there are no shares. {_CAUSES}"
    elif share > _MANY_UNRECOGNISED:
        yield f"{share:.0%} of the cells fit no class, and are left out of the shares. {_CAUSES}"
    if result.cell_range_um and (limits := sizes.cut_through(diameters_um, result.cell_range_um)):
        yield (
            f"Many particles lie at the size filter's edge ({', '.join(limits)}). "
            "See in the size histogram whether it suits these cells."
        )
    if card:
        yield from of_model(card, result.um_per_px)
    if card and card.fingerprints and _is_wider(result, card):
        yield (
            "The model learned from cells of {:g} to {:g} µm, ".format(*card.cell_range_um or ())
            + "and the size filter lets others through."
        )


def of_model(card: FlowCard, um_per_px: float | None) -> Iterator[str]:
    if card.um_per_px and not um_per_px:
        yield (
            "The images have no pixel size, so they were taken to have the model's"
            f"{', and its size filter was not applied' * bool(card.cell_range_um)}. "
            "Give it with --um-per-px."
        )
    elif um_per_px and not card.um_per_px:
        yield (
            "The model's images had no pixel size, so it holds only if this run has the same "
            "instrument and magnification."
        )


def _no_cells(result: Flow) -> str:
    if not (result.particles and result.cell_range_um):
        return "No particle was found, so there are no cells and no shares."
    low, high = result.cell_range_um
    return (
        f"There are no cells, and so no shares: {result.debris:,} particles are under {low:g} µm "
        f"and {result.aggregates:,} are over {high:g} µm. For cells of another size, give "
        "--min-um and --max-um."
    )


def _is_wider(result: Flow, card: FlowCard) -> bool:
    if not (result.cell_range_um and card.cell_range_um):
        return False
    (low, high), (least, most) = result.cell_range_um, card.cell_range_um
    return low < least or high > most
