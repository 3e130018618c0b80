"""A plan for the bench: in words, as spreadsheets, as a map, and as a page to print."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

from cellwarden.assay import Cell, Plot, Summary
from cellwarden.dose.units import amount, figure
from cellwarden.report.folder import require_inputs_kept
from cellwarden.report.pages import write_page
from cellwarden.report.plots import COLOURS, GREY, Json, text
from cellwarden.screens.plan import Plan, Portion, Solution
from cellwarden.screens.storing import write_json
from cellwarden.tables import write_csv

PLAN_FILE, PAGE = "plan.json", "bench.html"
_VEHICLE, _POSITIVE = "#e5e7eb", "#111827"


def recipe(portions: Sequence[Portion]) -> str:
    return " + ".join(f"{figure(own.volume_ul)} µl {own.source}" for own in portions)


def in_reservoir(plan: Plan, solution: Solution) -> str:
    return " + ".join(amount(plan.strength * dose.final, dose.unit, 4) for dose in solution.doses)


def summarise(plan: Plan) -> Summary:
    design, lids = plan.design, len(plan.lids)
    drops = sum(drop.solution is not None for lid in plan.lids for drop in lid.drops)
    solvents = ", ".join(f"{figure(x)}% {name}" for name, x in plan.solvent_percent.items())
    dosing_min = max(lid.dosing_s for lid in plan.lids) / 60
    facts = {
        "Grid": f"{plan.rows}×{plan.columns} at {plan.pitch_mm:g} mm on a {design.lid_cm} cm lid",
        "Drop": f"{design.drop_ul:g} µl + {design.dose_ul:g} µl at {figure(plan.strength)}×",
        "Replicates": str(plan.replicates),
        "Solvent in each drop": solvents or "none",
        "Cell suspension": f"{figure(plan.suspension_ul / 1000)} ml at "
        f"{design.cells_per_ml:,.0f} a ml",
        "Dosing a lid": f"{dosing_min:.0f} min of at most {plan.longest_out_s / 60:.0f}",
        "Plan": plan.id,
    }
    rows = [
        [str(own.number), own.name, in_reservoir(plan, own), recipe(own.recipe)]
        for own in plan.solutions
    ]
    columns = ["No.", "In the drop", f"In the reservoir ({figure(plan.strength)}×)", "Mix"]
    headline = (
        f"{design.name}: {drops} drops on {lids} lid{'s' * (lids > 1)}, "
        f"with {len(plan.solutions)} solutions"
    )
    return Summary(headline, facts, columns, rows)


def tables(plan: Plan) -> dict[str, list[dict[str, Cell]]]:
    """By file name without its extension."""
    layout: list[dict[str, Cell]] = [
        {"lid": lid.number, "drop": drop.name, **drop.model_dump(exclude={"name"})}
        | (_described(plan.solution(drop.solution)) if drop.solution else {"role": "marker"})
        for lid in plan.lids
        for drop in sorted(lid.drops, key=lambda drop: (not drop.solution, drop.row, drop.column))
    ]
    solutions: list[dict[str, Cell]] = [
        {"solution": own.number, **_described(own), "in_reservoir": in_reservoir(plan, own)}
        | {"volume_ul": own.volume_ul, "mix": recipe(own.recipe)}
        for own in plan.solutions
    ]
    tubes: list[dict[str, Cell]] = [
        {"tube": tube.name, **tube.model_dump(exclude={"name", "recipe"})}
        | {"mix": recipe(tube.recipe)}
        for tube in (*plan.stocks, *plan.tubes)
    ]
    dosing: list[dict[str, Cell]] = [
        {"lid": lid.number, "solution": own.solution, "load_ul": own.load_ul}
        | {"prompt": own.prompt, "drops": " ".join(own.drops)}
        for lid in plan.lids
        for own in lid.loadings
    ]
    return {"layout": layout, "solutions": solutions, "tubes": tubes, "dosing": dosing}


def _described(solution: Solution) -> dict[str, Cell]:
    """With the headings that `cellwarden dose` reads, once a column of responses is added."""
    cells: dict[str, Cell] = {"role": solution.role}
    for number, dose in enumerate(solution.doses, 1):
        cells |= {f"drug{number}": dose.drug, f"dose{number}": dose.final}
        cells[f"unit{number}"] = dose.unit
    return cells


def fills(plan: Plan) -> dict[int | None, tuple[str, str]]:
    """Each solution's colour and that of its number: a hue a drug, and darker for more of it."""
    series: dict[tuple[str, ...], list[int]] = {}
    found: dict[int | None, tuple[str, str]] = {None: ("#ffffff", GREY)}
    for own in plan.solutions:
        if own.role in ("single", "combination"):
            series.setdefault(tuple(dose.drug for dose in own.doses), []).append(own.number)
        else:
            is_dark = own.role == "positive"
            found[own.number] = (_POSITIVE, "#ffffff") if is_dark else (_VEHICLE, _POSITIVE)
    for index, numbers in enumerate(series.values()):
        hue = bytes.fromhex(COLOURS[index % (len(COLOURS) - 1)][1:])
        for rank, number in enumerate(numbers, 1):
            depth = 0.12 + 0.58 * rank / len(numbers)
            mixed = bytes(round(255 - depth * (255 - channel)) for channel in hue)
            found[number] = f"#{mixed.hex()}", _POSITIVE
    return found


def lid_map(plan: Plan, number: int) -> Plot:
    drops, colours, reach = plan.lid(number).drops, fills(plan), plan.lid_radius_mm
    names = [plan.solution(d.solution).name if d.solution else "not dosed" for d in drops]
    trace: Json = {
        "x": [drop.x_mm for drop in drops],
        "y": [drop.y_mm for drop in drops],
        "mode": "markers+text",
        "text": [str(drop.solution or "") for drop in drops],
        "textfont": {"size": 9, "color": [colours[drop.solution][1] for drop in drops]},
        "marker": {
            "size": 170 * 0.85 * plan.pitch_mm / reach,
            "color": [colours[drop.solution][0] for drop in drops],
            "line": {"color": GREY, "width": 0.5},
        },
        "hovertext": [text(f"{d.name}: {name}") for d, name in zip(drops, names, strict=True)],
        "hoverinfo": "text",
    }
    axis = {"range": [-reach - 1, reach + 1], "visible": False}
    rim = {"x0": -reach, "y0": -reach, "x1": reach, "y1": reach, "line": {"color": GREY}}
    layout = {
        "xaxis": axis,
        "yaxis": axis | {"scaleanchor": "x"},
        "shapes": [rim | {"type": "circle", "layer": "below"}],
    }
    caption = "As it lies on the printer, drops up. Each drop shows its solution's number."
    return Plot(f"Lid {number}", caption, [trace], layout)


def write_bench(folder: Path, plan: Plan, inputs: Sequence[Path] = ()) -> Path:
    """Write the plan, its tables and the page to print, and return the page's path."""
    sheets = {folder / f"{name}.csv": rows for name, rows in tables(plan).items()}
    require_inputs_kept([folder / PLAN_FILE, folder / PAGE, *sheets], inputs)
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / PLAN_FILE, plan)
    for path, rows in sheets.items():
        write_csv(path, rows)
    return write_page(
        folder / PAGE,
        PAGE,
        __package__,
        plan=plan,
        summary=summarise(plan),
        fills=fills(plan),
        recipe=recipe,
        letters=ascii_uppercase,
    )
