"""What the graders have said, and how well they and the model agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from cellwarden.learning.agreement import agreement
from cellwarden.learning.concordance import consensus
from cellwarden.platform import rest
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.grading.order import Place
from cellwarden_services.api.grading.sides import side_of
from cellwarden_services.api.records import grades, listing, models
from cellwarden_services.api.spreadsheets import Line, utc


def state(here: Facility, project_id: str, assay: str) -> rest.Grading:
    side, tiles = side_of(assay), _by_tile(_given(here, project_id, assay))
    agreed = Counter(consensus(votes.values()) for votes in tiles.values())
    taught = (
        rest.ModelBeside(version=model.version, agreement=own)
        for model in models.newest(here.database, project_id, assay)
        if (own := side.agreement(model.card))
    )
    return rest.Grading(
        assay=assay,
        grades=dict(side.grades),
        images=len({image for image, _ in tiles}),
        consensus={grade: agreed[grade] for grade in side.grades},
        agreement=agreement(list(tiles.values())),
        model=next(taught, None),
    )


def grader_lines(grading: rest.Grading) -> Iterator[Line]:
    """The graders as they stand, and then as they stood beside the model."""
    yield from ({"as_of": "now"} | line for line in grading.agreement.records())
    if model := grading.model:
        yield from ({"as_of": f"model {model.version}"} | own for own in model.agreement.records())


def grade_lines(here: Facility, project_id: str, assay: str) -> Iterator[Line]:
    """Beside the raw files, they are a labels.csv that `cellwarden train` reads."""
    side_of(assay)
    votes = _given(here, project_id, assay)
    tiles = _by_tile(votes)
    votes.sort(key=lambda v: (v.measurement_id, v.tile_row, v.tile_column, v.grader))
    for image, own in groupby(votes, lambda vote: vote.measurement_id):
        measurement = listing.find(here.database, project_id, image)
        for vote in own:
            yield {
                "file": measurement.manifest.path,
                "row": vote.tile_row,
                "column": vote.tile_column,
                "grader": vote.grader,
                "label": vote.grade,
                "consensus": consensus(tiles[image, vote.tile].values()),
                "group": measurement.sample.flask,
                "line": measurement.sample.donor,
                "graded_utc": utc(vote.created_at),
                "cellwarden_id": image,
            }


def _given(here: Facility, project_id: str, assay: str) -> list[grades.Vote]:
    return [v for v in grades.of(here.database, project_id, assay) if v.grade != rest.SKIPPED]


def _by_tile(votes: Sequence[grades.Vote]) -> dict[Place, dict[str, str]]:
    tiles: dict[Place, dict[str, str]] = {}
    for vote in votes:
        tiles.setdefault((vote.measurement_id, vote.tile), {})[vote.grader] = vote.grade
    return tiles
