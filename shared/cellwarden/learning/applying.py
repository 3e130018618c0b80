"""Analyses a measurement with a model that works inside the analysis."""

from dataclasses import replace
from typing import Any

from cellwarden.assay import Analysis, Assay, Source, Strict
from cellwarden.learning.card import SIMULATED
from cellwarden.learning.contract import Progress
from cellwarden.learning.model import Model


def analyse(
    assay: Assay[Any, Any],
    source: Source,
    options: Strict,
    model: Model | None,
    *,
    allow_simulated: bool = False,
    progress: Progress | None = None,
) -> Analysis[Any]:
    """Raises `UnfitModelError` if the model does not serve this measurement."""
    analysis = assay.analyse(source, options, model, progress)
    if model is None:
        return analysis
    model.card.check(analysis, allow_simulated=allow_simulated)
    return warned(analysis, SIMULATED) if model.card.simulated else analysis


def warned(analysis: Analysis[Any], *sentences: str) -> Analysis[Any]:
    warnings = (*analysis.result.warnings, *sentences)
    return replace(analysis, result=analysis.result.model_copy(update={"warnings": warnings}))
