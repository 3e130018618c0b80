"""An experiment's result, computed from its measurements as they are when it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from cellwarden import __version__
from cellwarden.assay import Compared, Plot, assays
from cellwarden.errors import InputError
from cellwarden.learning import composition
from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import experiments, listing, models

_REMEMBERED, _MOST_WARNINGS = 32, 20


@dataclass(frozen=True)
class _Pool:
    findings: rest.Findings
    plots: Sequence[Plot]
    samples: Sequence[Compared[Any]]


def state(here: Facility, project_id: str, experiment_id: str) -> rest.ExperimentState:
    experiment, enrolled, steps = experiments.find(here.database, project_id, experiment_id)
    result = None
    if counted := _counting(enrolled):
        result = _pool(here, project_id, experiment.assay, counted).findings
        doubts = _doubts(result.model_versions, models.withdrawn(here.database, project_id))
        result = result.model_copy(update={"warnings": (*doubts, *result.warnings)})
    return rest.ExperimentState(
        **dict(experiment),
        measurements=tuple(enrolled),
        missing=tuple(_missing(experiment, enrolled)),
        steps=tuple(steps),
        result=result,
    )


def plots(here: Facility, project_id: str, experiment_id: str) -> Sequence[Plot]:
    experiment, enrolled, _ = experiments.find(here.database, project_id, experiment_id)
    if not (counted := _counting(enrolled)):
        return ()
    pool = _pool(here, project_id, experiment.assay, counted)
    return pool.plots or assays()[experiment.assay].compare(pool.samples)


def _counting(enrolled: Sequence[rest.Enrolled]) -> tuple[rest.Enrolled, ...]:
    return tuple(one for one in enrolled if one.result_id and not one.superseded)


def compared(here: Facility, project_id: str, row: rest.Row, result: rest.Result) -> Compared[Any]:
    return Compared(
        row.sample.name,
        row.sample.label,
        f"/p/{project_id}/samples/{row.id}",
        assays()[row.assay].result.model_validate(result.values),
        partial(here.analysis, project_id, row.assay, result),
        composition.parse(row.sample.cytometry or ""),
        row.created_at,
    )


@lru_cache(maxsize=_REMEMBERED)
def _pool(here: Facility, project_id: str, assay: str, counted: Sequence[rest.Enrolled]) -> _Pool:
    """Its arguments hold all that it depends on, so what is remembered is never out of date."""
    rows = listing.rows(here.database, project_id, [one.id for one in counted])
    results = [(row, row.result) for row in rows if row.result]
    samples = [compared(here, project_id, row, result) for row, result in results]
    made = partial(
        rest.Findings,
        result_ids=tuple(result.id for _, result in results),
        code_version=__version__,
        model_versions=tuple(sorted({r.model_version for _, r in results if r.model_version})),
        simulated=any(sample.result.simulated for sample in samples),
    )
    try:
        together = assays()[assay].together(samples)
    except InputError as error:
        warning = f"The measurements cannot be pooled: {error}."
        return _Pool(made(summary=None, records=(), warnings=(warning,)), (), samples)
    if pooled := together.pooled:
        warnings = (*_unpooled_warnings(assay, samples, pooled.warnings), *pooled.warnings)
        findings = made(summary=pooled.summary, records=pooled.records, warnings=warnings)
    else:
        findings = made(summary=together.agreement, records=together.records, warnings=())
    return _Pool(findings, list(together.plots.values()), samples)


def _unpooled_warnings(
    assay: str, samples: Sequence[Compared[Any]], told: Sequence[str]
) -> Iterator[str]:
    """What a measurement warns of and pooling would hide, such as a lid that was out too long."""
    names: dict[str, list[str]] = {}
    for sample in (sample for sample in samples if sample.result.warnings):
        alone = assays()[assay].together([sample]).pooled if len(samples) > 1 else None
        for warning in sample.result.warnings:
            if warning not in (*told, *(alone.warnings if alone else ())):
                names.setdefault(warning, []).append(sample.name)
    for warning, own in list(names.items())[:_MOST_WARNINGS]:
        some = ", ".join(own[:3]) + (f" and {len(own) - 3} more" if own[3:] else "")
        yield warning if len(own) == len(samples) else f"In {some}: {warning}"
    if (more := len(names) - _MOST_WARNINGS) > 0:
        yield f"The measurements' own pages have {more} more warnings."


def _doubts(versions: Sequence[int], withdrawn: set[int]) -> Iterator[str]:
    if len(versions) > 1:
        listed = " and ".join(map(str, versions))
        yield f"Its measurements were judged by models {listed}; reprocess them to use one."
    for version in withdrawn.intersection(versions):
        yield f"Model {version} has been rolled back since it gave its part of this answer."


def _missing(
    experiment: rest.Experiment, enrolled: Sequence[rest.Enrolled]
) -> Iterator[rest.Missing]:
    arrived = {one.part for one in enrolled}
    for part in experiment.parts:
        if part not in arrived:
            yield rest.Missing(name=part, cause="it has not been measured")
    for one in enrolled:
        if not (one.result_id or one.superseded):
            cause = f"it failed: {one.failure.cause}" if one.failure else "it is being analysed"
            yield rest.Missing(name=one.part or one.name, cause=cause)
