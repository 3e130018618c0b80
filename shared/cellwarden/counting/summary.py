"""A count as rounded text for people, and as spreadsheet rows."""

from typing import Literal

from cellwarden.assay import Cell, Summary
from cellwarden.counting.options import written
from cellwarden.counting.result import Chip, Count, Spot
from cellwarden.counting.wording import drift, many, trends

_STANDINGS: dict[str, Literal["good", "warn", "bad"]] = {
    "pass": "good",
    "unsure": "warn",
    "fail": "bad",
}


def summarise(result: Count) -> Summary:
    """One row of figures, and the verdict; the warnings name the odd spots."""
    if chip := result.chip:
        headline = f"{chip.mean:.1f} cells a spot on {written((chip.rows, chip.columns))}"
        headline += f", CV {chip.cv:.1%}" if chip.cv is not None else ""
        table, facts = _of_chip(result, chip)
    else:
        headline, facts = many(result.count, "cell"), {}
        table = {"Cells (95%)": _total(result)}
    if result.diameter_px:
        size = f"{result.diameter_um:.1f} µm, " if result.diameter_um else ""
        table["Cell diameter"] = f"{size}{result.diameter_px:.1f} px"
    if result.flags:
        headline += f" ({'some spots ' * bool(chip)}{', '.join(result.flags)})"
    if check := result.check:
        headline = f"{check.verdict.capitalize()}: {headline}"
        table = {f"Target {check.target:g}": check.verdict.upper(), **table}
        low, high = check.spot_range
        limits = f"each spot {low}–{high}"
        if chip:
            least, most = check.mean_range
            limits += f", mean {least:g}–{most:g}, CV up to {check.max_cv:.1%}"
        facts = {"limits": limits, **facts}
    facts["model"] = result.model + ", fine-tuned on simulated images" * result.simulated_model
    if result.simulated:
        facts["data"] = "simulated"
    if result.notes:
        facts["note"] = " ".join(result.notes)
    standing = _STANDINGS[check.verdict] if check else None
    return Summary(headline, facts, list(table), [list(table.values())], standing)


def _of_chip(result: Count, chip: Chip) -> tuple[dict[str, str], dict[str, str]]:
    statuses = [spot.status for spot in result.spots]
    table = {
        "Chip": written((chip.rows, chip.columns)),
        "Cells a spot": f"{chip.mean:.1f}",
        "CV": _percent(chip.cv),
        "Empty": str(statuses.count("empty")),
        "Outlying": str(statuses.count("low") + statuses.count("high")),
        "Flagged": str(sum(bool(spot.flags) for spot in result.spots)),
    }
    facts = {"CV by chance alone": _percent(chip.poisson_cv)}
    if chip.ordinary_cv != chip.cv:
        facts["CV without odd spots"] = _percent(chip.ordinary_cv)
    facts |= {f"{line} trend": drift(trend) for line, trend in trends(chip).items()}
    return table, facts | {"cells in all": _total(result)}


def _total(result: Count) -> str:
    low, high = result.count_interval
    return f"{result.count:,} ({low:,}–{high:,})"


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def records(result: Count) -> list[dict[str, Cell]]:
    """One row for an image. For a chip, one for each spot, each with the whole chip's figures."""
    whole: dict[str, Cell] = {"verdict": result.check.verdict if result.check else None}
    whole |= result.model_dump(
        include={"diameter_px", "diameter_um", "um_per_px", "model", "simulated_model", "simulated"}
    )
    if not (chip := result.chip):
        return [_counted(result) | whole | {"warnings": " ".join(result.warnings)}]
    whole |= {"chip_mean": chip.mean, "chip_cv": chip.cv, "chip_poisson_cv": chip.poisson_cv}
    return [
        {"row": spot.row, "column": spot.column}
        | _counted(spot)
        | spot.model_dump(include={"status", "on_target", "file"})
        | whole
        for spot in result.spots
    ]


def _counted(what: Count | Spot) -> dict[str, Cell]:
    low, high = what.count_interval or (None, None)
    flags = ", ".join(what.flags)
    return {"count": what.count, "count_low": low, "count_high": high, "flags": flags}
