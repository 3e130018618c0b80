"""What `cellwarden dose` prints as JSON, and what it writes with `--out`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cellwarden.assay import Cell, Refusal
from cellwarden.dose import summary
from cellwarden.dose.plots import plots
from cellwarden.dose.results import Effects
from cellwarden.report.folder import require_inputs_kept
from cellwarden.report.pages import embedded, write_figure, write_page
from cellwarden.report.still import still
from cellwarden.tables import write_csv

_JSON, _PAGE = "curves.jsonl", "report.html"


def json_lines(source: Path, effects: Effects) -> Iterator[str]:
    """One for each curve, with the synergy of its drug and the Z′ of its plates."""
    pairs, plates = defaultdict(list), defaultdict(list)
    for pair in effects.synergies:
        for drug in pair.drugs:
            pairs[drug, *pair.group.values()].append(pair.model_dump(mode="json"))
    for plate in effects.z_primes:
        plates[*plate.group.values()].append(plate.model_dump(mode="json"))
    for curve in effects.curves:
        own = curve.model_dump(mode="json", exclude={"measured", "fitted"})
        own["warnings"] += effects.warnings
        own["synergy"] = pairs[curve.drug, *curve.group.values()]
        own["z_primes"] = plates[*curve.group.values()]
        yield json.dumps({"source": str(source), "format_version": 1, **own})


def check_outputs(out: Path, tables: Sequence[Path]) -> None:
    names = (_JSON, _PAGE, *(f"{name}.csv" for name in summary.tables(Effects())))
    require_inputs_kept([out / name for name in names], tables)


def write_report(out: Path, found: Mapping[Path, Effects], refusals: Sequence[Refusal]) -> Path:
    """Write the tables, the figures and one page that holds them, and return the page's path."""
    out.mkdir(parents=True, exist_ok=True)
    tables: dict[str, list[dict[str, Cell]]] = defaultdict(list)
    sections = []
    for number, (source, effects) in enumerate(found.items(), 1):
        for name, rows in summary.tables(effects).items():
            tables[name] += [{"source": str(source), **row} for row in rows]
        prefix = f"table-{number}-" if len(found) > 1 else ""
        figures = [
            (
                plot.title,
                embedded(write_figure(out / f"{prefix}{name}.png", still(plot)).read_bytes()),
            )
            for name, plot in plots(effects).items()
        ]
        whole = len(effects.curves) + sum(len(pair.scores) for pair in effects.synergies)
        summaries = summary.summarise(effects), summary.summarise_synergy(effects)
        sections.append((source, *summaries, summary.all_warnings(effects), figures, whole))
    for name, rows in tables.items():
        if rows:
            write_csv(out / f"{name}.csv", rows)
    lines = (f"{line}\n" for source, own in found.items() for line in json_lines(source, own))
    (out / _JSON).write_text("".join(lines), encoding="utf-8")
    return write_page(out / _PAGE, "dose.html", __package__, sections=sections, refusals=refusals)
