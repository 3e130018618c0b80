import itertools
import uuid
from contextlib import suppress

from cellwarden.platform import rest
from cellwarden_services.api.records import (
    corrections,
    listing,
    measurements,
    outbox,
    samples,
    trainings,
)
from cellwarden_services.api.records.errors import ConflictError
from tests.services.examples import accept, fitted, lab, together

REQUEST = rest.TrainingRequest(assay="counting", group_by="flask")


def counted(database, **fields):
    kept = accept(database, assay="counting", **fields)
    measurements.add_result(database, fitted(outbox.unpublished(database, "segmenter")[-1]))
    return listing.find(database, lab(database), kept.id)


def save(database, measurement, image, revision, dots):
    wanted = rest.Correction(result_id=measurement.result.id, revision=revision, dots=dots)
    corrections.save(database, lab(database), "ada", measurement.id, image, wanted, found=0)


def test_of_racing_editors_exactly_one_is_told_that_it_is_saved(database):
    measurement, places = counted(database), itertools.count()

    def race():
        with suppress(ConflictError):
            save(database, measurement, "spot", 0, dots := [[next(places), 0]])
            return dots

    (winner,) = filter(None, together(race))
    assert corrections.last(database, measurement.id, "spot").dots == winner


def test_a_training_takes_the_last_dots_of_each_image_with_the_result_they_were_put_on(database):
    project_id = lab(database)
    kept, deleted = counted(database, flask="1", label="HeLa"), counted(database)
    for revision, dots in enumerate(([(1, 1)], [(2, 2), (3, 3)])):
        save(database, kept, "twice", revision, dots)
    for revision, dots in enumerate(([(1, 1)], None)):
        save(database, kept, "withdrawn", revision, dots)
    save(database, kept, "empty", 0, [])
    save(database, deleted, "gone", 0, [(1, 1)])
    samples.set_deleted(database, project_id, "ada", [deleted.id], deleted=True)
    again = rest.Reprocessing(ids=(kept.id,))
    measurements.reprocess(database, project_id, "ada", uuid.uuid4().hex, again)
    measurements.add_result(database, fitted(outbox.unpublished(database, "segmenter")[-1]))

    (choice,) = trainings.trainable(database, project_id)
    assert (choice.labels, choice.corrected_images, choice.group_fields) == ({}, 2, ("flask",))
    (sample,) = corrections.samples(database, project_id, REQUEST, "plain")
    assert sample.dots == {"empty": (), "twice": ((2, 2), (3, 3))}
    assert (sample.result_id, sample.group) == (kept.result.id, "1")
    assert trainings.trainable(database, lab(database, "other")) == []
