"""A design from a spreadsheet: settings by name above, then a row for each drug."""

import csv
import re
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cellwarden.dose.table import headings as h
from cellwarden.dose.units import convert, spelled
from cellwarden.errors import InputError
from cellwarden.screens import typed
from cellwarden.screens.design import Design, Drug
from cellwarden.screens.storing import first_problem, read_json
from cellwarden.tables.numerals import is_numeral
from cellwarden.tables.sheet import SheetRow, read_titled_sheet

TEMPLATE = (files(__package__) / "templates" / "screen.csv").read_text(encoding="utf-8")
_NAMES = ("drug", "compound", "drugs", "compounds", "drug name", "compound name", "treatment")
_COLUMNS = {
    "name": (*_NAMES, "name"),
    "doses": ("doses", "dose", "concentrations", "concentration", "conc", "final concentration"),
    "top": ("top", "top dose", "highest dose", "max dose", "start dose", "top concentration"),
    "dilution": ("dilution", "dilution factor", "fold", "factor", "fold dilution"),
    "steps": ("steps", "points", "number of doses", "n doses"),
    "unit": ("unit", "units", "dose unit"),
    "stock": ("stock", "stock concentration", "stock conc"),
    "stock_unit": ("stock unit", "stock units"),
    "solvent": ("solvent", "vehicle"),
    "role": ("role", "type", "control"),
    "replicates": ("replicates", "reps", "n"),
    "note": ("note", "notes", "comment", "comments", "supplier", "lot", "catalog", "mw"),
}
_KNOWN = [heading for known in _COLUMNS.values() for heading in known]
_MIXED = re.compile(r"\s+\+\s*|\s*\+\s+|(?<=\w)\+(?=\w)")
_Cells = dict[str, tuple[str, str]]
"""By field: a cell's text, and the unit in its heading."""


def read_design(path: Path) -> Design:
    """From a workbook, a text table or JSON."""
    if path.suffix.casefold() == ".json":
        return read_json(path, Design, "a screen's design")
    above, rows = read_titled_sheet(path, _NAMES)
    fields: dict[str, Any] = {"name": path.stem[:60].strip() or "screen"} | typed.settings(above)
    drugs: dict[str, dict[str, Any]] = {}
    mixed = []
    typed.require_one_mark([(row.line, text) for row in rows for text in row.cells.values()])
    for row in rows:
        cells = _cells(row)
        try:
            name, role = cells.get("name", ("", ""))[0], cells.pop("role", ("", ""))[0]
            if "replicates" in cells:
                _count(fields, role or name, typed.number(cells.pop("replicates")[0]))
            if h.is_control(role or name, h.NEGATIVE):
                continue
            if h.is_control(role, h.POSITIVE):
                fields["positive"] = _positive(cells, fields)
            elif len(names := _MIXED.split(name)) > 1:
                mixed.append((row.line, names, cells))
            elif role and not h.words(role) & (h.DRUG | {"test", "single", "series", "sample"}):
                raise InputError(f"the role {role} is not known; write positive control or nothing")
            else:
                _add(drugs, _compound(cells), list(drugs)[-1:] if not name else [])
        except (InputError, ValidationError) as error:
            raise _on_line(row.line, error) from error
    fields["combinations"] = []
    for line, names, cells in mixed:
        try:
            fields["combinations"].append(_combination(names, cells, drugs))
        except InputError as error:
            raise _on_line(line, error) from error
    if not drugs:
        raise InputError("the sheet lists no drug under its headings")
    try:
        return Design(**fields, drugs=tuple(map(Drug.model_validate, drugs.values())))
    except ValidationError as error:
        raise InputError(first_problem(error)) from error


def write_template(path: Path) -> None:
    """As a workbook or as CSV, by the name's extension."""
    if path.exists():
        raise InputError("it exists already, and the example would replace it")
    if path.suffix.casefold() not in (".csv", ".xlsx"):
        raise InputError("the example's name must end in .csv or .xlsx")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.casefold() == ".csv":
        path.write_text(TEMPLATE, encoding="utf-8-sig")
        return
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Screen")
    for column in "AB":
        sheet.column_dimensions[column].width = 32
    for row in csv.reader(TEMPLATE.splitlines()):
        sheet.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.save(path)


def _on_line(line: int, error: InputError | ValidationError) -> InputError:
    cause = first_problem(error) if isinstance(error, ValidationError) else error
    return InputError(f"on line {line}, {cause}")


def _cells(row: SheetRow) -> _Cells:
    cells: _Cells = {}
    for heading, text in row.cells.items():
        name, unit = h.split_unit(heading)
        plain = " ".join(h.in_order(name))
        if text.casefold() in h.NO_VALUE and plain not in _COLUMNS["name"]:
            continue
        field = next((field for field, known in _COLUMNS.items() if plain in known), None)
        if re.fullmatch(r"(dose|conc|concentration) \d+", plain):
            field, text = "doses", f"{cells.get('doses', ('',))[0]}; {text}".strip("; ")
        # A column of remarks may be called anything, but a misspelt one must not be passed over.
        if text and field is None and (is_numeral(text) or get_close_matches(plain, _KNOWN)):
            known = ", ".join(own[0] for own in _COLUMNS.values())
            raise InputError(f"the column {heading} is not known; the headings are {known}")
        if text and field and field != "note":
            cells[field] = text, unit
    return cells


def _count(fields: dict[str, Any], role: str, count: float) -> None:
    field = "replicates"
    if h.is_control(role, h.POSITIVE) or h.is_control(role, h.NEGATIVE):
        field = "positive_controls" if h.is_control(role, h.POSITIVE) else "vehicle_controls"
    if fields.setdefault(field, count) != count:
        raise InputError("all doses of a screen have one number of replicates, and here it differs")


def _compound(cells: _Cells) -> dict[str, Any]:
    given = {field: text for field, (text, _) in cells.items()}
    own: dict[str, Any] = dict(given)
    text, heading_unit = cells.get("doses") or cells.get("top") or ("", "")
    unit = spelled(given.get("unit") or heading_unit)
    if "doses" in given and "top" in given:
        raise InputError("there are both doses and a top dose; keep one")
    if text:
        doses, unit = typed.amounts(text, unit)
        if not unit:
            raise InputError("the doses have no unit; write it in a column called unit")
        own |= {"doses": doses} if "doses" in given else {"top": typed.only(doses)}
    if unit:
        own["unit"] = unit
    if "stock" in given:
        stock_unit = given.get("stock_unit") or cells["stock"][1]
        stocks, own["stock_unit"] = typed.amounts(given["stock"], stock_unit)
        own["stock"] = typed.only(stocks)
        if not own["stock_unit"]:
            raise InputError("the stock has no unit; write it as 10 mM")
    for field in own.keys() & {"dilution", "steps"}:
        own[field] = typed.number(re.sub(r"^1 ?[:/] ?|(?i:[ -]*(?:fold|x|×))$", "", own[field]))
    Drug.model_validate({"name": "unnamed"} | own)
    return own


def _add(drugs: dict[str, dict[str, Any]], own: dict[str, Any], last: list[str]) -> None:
    """A drug may have a row for each dose, and its name only on the first."""
    if "name" not in own and not last:
        raise InputError("no drug is named")
    known = drugs.setdefault(last[0] if last else own["name"].casefold(), own)
    if known is own:
        return
    more = own.pop("doses", ())
    known["doses"] = (
        *known.get("doses", ()),
        *(convert(dose, own["unit"], known.setdefault("unit", own["unit"])) for dose in more),
    )
    for field in own.keys() - {"name", "unit"}:
        if known.setdefault(field, own[field]) != own[field]:
            raise InputError(f"{known['name']} has another {field} than on its earlier line")


def _positive(cells: _Cells, fields: Mapping[str, Any]) -> dict[str, Any]:
    own = _compound(cells)
    doses = own.pop("doses", ()) or [own.pop(key) for key in own.keys() & {"top"}]
    if "positive" in fields or len(doses) != 1:
        raise InputError("a screen has one positive control, at one dose")
    return {key: own[key] for key in own.keys() - {"dilution", "steps"}} | {"dose": doses[0]}


def _combination(
    names: list[str], cells: _Cells, drugs: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    if len(names) != 2:
        raise InputError("a combination is of two drugs")
    if unused := cells.keys() & {"top", "dilution", "steps"}:
        raise InputError(f"a combination takes no {min(unused)}; write its doses as 1 3 10 + 2 20")
    text, unit = cells.get("doses", ("+", ""))
    if len(sides := re.split(r"(?<![eE])\+|\s[x×]\s", text)) != 2:
        raise InputError("write each drug's doses of a combination, as 1 3 10 + 2 20, or none")
    found: dict[str, Any] = {}
    for key, name, side in zip(("first", "second"), names, sides, strict=True):
        if (drug := drugs.get(name.casefold())) is None:
            raise InputError(f"{name} is in a combination, but has no line of its own")
        to = drug.get("unit", "µM")
        doses, own = typed.amounts(side, cells.get("unit", (unit,))[0])
        found |= {key: name, f"{key}_doses": [convert(dose, own or to, to) for dose in doses]}
    return found
