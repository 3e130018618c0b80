"""A screen's findings for people and for spreadsheets."""

from dataclasses import replace
from typing import TYPE_CHECKING

from cellwarden.assay import Cell, Summary
from cellwarden.dose import summary
from cellwarden.dose.plots import plots
from cellwarden.dose.summary import all_warnings
from cellwarden.report.still import still
from cellwarden.screens.results import Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["all_warnings", "figures", "plots", "records", "summarise"]


def summarise(found: Findings) -> Summary:
    own = summary.summarise(found)
    present = len(set(found.lids))
    facts = {
        "Response": found.response,
        "Lids": f"{present} of {present + len(found.missing_lids)}",
        "Drops used": f"{found.drops} of {found.drops + len(found.left_out)}",
    }
    for pair in found.synergies:
        facts |= {f"{m}, {pair.name}": summary.interaction(s) for m, s in pair.scores.items()}
    is_doubtful = found.missing_lids or any(z.quality == "unusable" for z in found.z_primes)
    return replace(own, facts={**facts, **own.facts}, standing="warn" if is_doubtful else None)


def records(found: Findings) -> list[dict[str, Cell]]:
    """A row for each curve, each synergy score and each Z′."""
    tables = summary.tables(found)
    kinds = {"curves": "curve", "synergy": "synergy", "z-prime": "Z′"}
    return [{"kind": kind, **row} for table, kind in kinds.items() for row in tables[table]]


def figures(found: Findings) -> dict[str, Figure]:
    return {name: still(plot) for name, plot in plots(found).items()}
