"""Each listing as the rows of a spreadsheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial

from cellwarden.assay import Cell, assays
from cellwarden.platform import rest
from cellwarden_services.api.records import audit, listing, models, trainings
from cellwarden_services.api.records.database import Database

Line = dict[str, Cell]
_PAGE = 200


def of_samples(database: Database, project_id: str, wanted: rest.Filter) -> Iterator[Line]:
    first = rest.Listing(**dict(wanted), limit=_PAGE)
    rows = _all(partial(listing.page, database, project_id), first)
    return _of_rows(rows, models.withdrawn(database, project_id))


def of_findings(experiment: rest.ExperimentState) -> Iterator[Line]:
    """Each row names what is missing, so that a partial result is never taken for the whole."""
    result = experiment.result
    missing = "; ".join(one.name for one in experiment.missing) or None
    for record in (result and result.records) or [{}]:
        yield {
            "experiment": experiment.name,
            **record,
            "missing_measurements": missing,
            "simulated": result.simulated if result else None,
        }


def of_enrolled(
    database: Database, project_id: str, enrolled: Sequence[rest.Enrolled]
) -> Iterator[Line]:
    withdrawn = models.withdrawn(database, project_id)
    for one in enrolled:
        for line in _of_rows(listing.rows(database, project_id, [one.id]), withdrawn):
            yield {"part": one.part, "superseded": one.superseded} | line


def _of_rows(rows: Iterable[rest.Row], withdrawn: set[int]) -> Iterator[Line]:
    """A sample has as many rows as its assay gives its latest result: one for each peak, say."""
    for row in rows:
        line: Line = {
            "sample": row.sample.name,
            **row.sample.model_dump(exclude={"name"}),
            "instrument": row.instrument,
            "arrived_utc": utc(row.created_at),
            "assay": row.assay,
            "state": row.state,
            "failure": row.failure.cause if row.failure else None,
            "cellwarden_id": row.id,
        }
        if row.result is None:
            yield line
            continue
        line |= _verdict(row.result, withdrawn)
        assay = assays()[row.assay]
        for record in assay.records(assay.result.model_validate(row.result.values)):
            yield line | {f"result_{k}" if k in (*line, "name") else k: record[k] for k in record}


def of_models(database: Database, project_id: str) -> Iterator[Line]:
    for model in _all(partial(models.page, database, project_id), rest.Paging(limit=20)):
        card, score = model.card, model.card.score
        yield {
            "version": model.version,
            "trained_utc": utc(model.created_at),
            "promoted": model.promoted,
            "assay": card.assay,
            "protocol": card.protocol,
            "samples": len(card.samples),
            "simulated": card.simulated,
            "group_by": model.group_by,
            **card.record(),
            "validation": score.validation,
            "independently_validated": score.independently_validated,
            **card.settings.model_dump(exclude=set(card.record())),
            "warnings": " ".join(card.warnings),
        }


def of_trainings(database: Database, project_id: str) -> Iterator[Line]:
    fields = {"started_by", "assay", "protocol", "group_by", "sample_count", "state"}
    for training in _all(partial(trainings.page, database, project_id), rest.Paging(limit=_PAGE)):
        yield {
            "started_utc": utc(training.created_at),
            **training.model_dump(include=fields | {"model_version"}),
            **training.model_dump()["settings"],
            "failure": training.failure.cause if training.failure else None,
        }


def of_audit(database: Database, project_id: str) -> Iterator[Line]:
    for entry in _all(partial(audit.page, database, project_id), rest.Paging(limit=_PAGE)):
        yield {"time_utc": utc(entry.created_at)} | entry.model_dump(exclude={"id", "created_at"})


def _verdict(result: rest.Result, withdrawn: set[int]) -> Line:
    cells = result.verdict.record() if result.verdict else {}
    return {
        "verdict": cells.pop("label", None),
        "probability": cells.pop("probability", None),
        "no_verdict": result.no_verdict,
        "model_version": result.model_version,
        "model_rolled_back": result.model_version in withdrawn if result.model_version else None,
        "protocol": result.protocol,
        **cells,
    }


def _all[P: rest.Paging, T](fetch: Callable[[P], rest.Page[T]], paging: P) -> Iterator[T]:
    while True:
        page = fetch(paging)
        yield from page.items
        if page.next is None:
            return
        paging = paging.model_copy(update={"before": page.next})


def utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"
