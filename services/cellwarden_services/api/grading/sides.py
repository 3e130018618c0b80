"""The assays whose tiles people can grade."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from cellwarden.assay import assays
from cellwarden.learning.from_grades import FromGrades
from cellwarden_services.api.records.errors import NotFoundError


@cache
def gradable() -> Mapping[str, FromGrades[Any]]:
    sides = {name: assay.learning() for name, assay in assays().items()}
    return {name: side for name, side in sides.items() if isinstance(side, FromGrades)}


def side_of(assay: str) -> FromGrades[Any]:
    if assay not in gradable():
        raise NotFoundError("assay with tiles to grade")
    return gradable()[assay]
