"""`cellwarden submit`: upload measurements, and perhaps wait for their results."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cellwarden import learning, report
from cellwarden.assay import Assay, Refusal, Source, Strict, assays
from cellwarden.errors import InputError
from cellwarden.learning.composition import written
from cellwarden.platform import rest
from cellwarden.platform.client import Client
from cellwarden_services.cli.printer import Printer, progress

Found = Sequence[tuple[Source, dict[str, str]] | Refusal]
"""Measurements, each with the fields that its folder gives it."""


def find(assay: Assay[Any, Any], paths: Sequence[Path], options: Strict) -> Found:
    found = (item for path in paths for item in assay.find(path, options))
    return [item if isinstance(item, Refusal) else (item, {}) for item in found]


def find_labelled(
    assay: Assay[Any, Any], folders: Sequence[Path], options: Strict, group_as: str
) -> Found:
    return [
        item if isinstance(item, Refusal) else (item.source, fields_of(item, group_as))
        for folder in folders
        for item in learning.find_labelled(assay, folder, options)
    ]


def fields_of(item: learning.Labelled, group_as: str) -> dict[str, str]:
    fields = {"label": item.label, group_as: item.group, "cytometry": written(item.cytometry)}
    return {name: text for name, text in fields.items() if text}


def upload(
    client: Client,
    assay: Assay[Any, Any],
    found: Found,
    options: Strict,
    printer: Printer,
    fields: rest.Changes,
    name: str | None = None,
) -> Iterator[tuple[Source, rest.Measurement]]:
    for item in progress(found, len(found), "Uploading"):
        if isinstance(item, Refusal):
            printer.refusal(item)
            continue
        source, own = item
        try:
            if any(len(text) > rest.MAX_NAME for text in own.values()):
                raise InputError(f"a label or group may have at most {rest.MAX_NAME} characters")
            details = rest.Details(**fields.model_dump(exclude={"instrument"}) | own)
            yield (
                source,
                client.submit(assay.name, source, options, name, details, fields.instrument),
            )
        except InputError as error:
            printer.refusal(Refusal(str(source), str(error)))


def show_accepted(source: Source, measurement: rest.Measurement, *, as_json: bool) -> None:
    line = json.dumps({"source": str(source), "id": measurement.id})
    print(line if as_json else f"Accepted {str(source)!r} as {measurement.id}", flush=True)


def show_outcome(
    source: Source, measurement: rest.Measurement, printer: Printer, *, as_json: bool
) -> None:
    """What the assay's own command prints, and with a verdict what `classify` does."""
    latest = measurement.result
    if measurement.failure or latest is None:
        cause = measurement.failure.cause if measurement.failure else "it has no result"
        printer.refusal(Refusal(str(source), cause))
        return
    assay = assays()[measurement.assay]
    result = assay.result.model_validate(latest.values)
    entry = report.Entry(source, result, (), latest.verdict)
    if as_json:
        own = latest.model_dump(include={"model_version", "no_verdict"}, exclude_none=True)
        print(entry.json_line(id=measurement.id, **own), flush=True)
    else:
        title = f"{source}: {answer_of(assay.name, latest)}"
        printer.summary(title, assay.summarise(result), entry.warnings)


def answer_of(assay: str, result: rest.Result) -> str:
    """The verdict, or else what was measured, with the model that says so."""
    if not (declared := assays()[assay]).training.classifies:
        headline = declared.summarise(declared.result.model_validate(result.values)).headline
        return f"{headline}, by model {result.model_version}" if result.model_version else headline
    if result.verdict is None:
        return result.no_verdict or "being classified"
    kind = "simulated model" if result.verdict.simulated_model else "model"
    return f"{result.verdict.summary().headline}, by {kind} {result.model_version}"
