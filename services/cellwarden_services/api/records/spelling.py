"""A project spells each label and instrument one way, so "hela" is found and trained as "HeLa"."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from cellwarden.learning.classes import folded, spelled_alike
from cellwarden_services.api.records import listing
from cellwarden_services.api.records.tables import Measurement

Values = dict[str, str | None]


def unify(session: Session, project_id: str, values: Mapping[str, Values]) -> None:
    """Respell in place the values that these measurements, by id, are about to get."""
    for column in (Measurement.label, Measurement.instrument):
        typed = {key: text for key, given in values.items() if (text := given.get(column.key))}
        wanted = spelled_alike(list(typed.values()))
        usual = _usual(session, project_id, column, wanted, typed.keys()) if typed else {}
        for key, text in typed.items():
            values[key][column.key] = usual[folded(text)]


def _usual(
    session: Session,
    project_id: str,
    column: listing.Column,
    wanted: Sequence[str],
    changing: Collection[str],
) -> dict[str, str]:
    """A spelling gives way to a new one only if every sample that has it is changed at once."""
    usual = {folded(text): text for text in wanted}
    staying = select(Measurement.id).where(
        listing.visible(project_id), Measurement.id.not_in(changing)
    )
    for known in listing.distinct(session, project_id, column):
        differs = usual.get(folded(known), known) != known
        if differs and session.scalar(staying.where(column == known).limit(1)):
            usual[folded(known)] = known
    return usual
