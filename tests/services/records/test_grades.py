from cellwarden.learning.from_grades import Tile
from cellwarden.platform import rest
from cellwarden_services.api.records import (
    experiments,
    grades,
    listing,
    measurements,
    outbox,
    trainings,
)
from tests.services.examples import accept, fitted, lab, together

REQUEST = rest.TrainingRequest(assay="colonies", group_by="flask")
FIRST, SECOND = Tile("r1c1", 1, 1), Tile("r1c2", 1, 2)


def test_racing_copies_store_one_grade_and_only_the_newest_graded_result_teaches(database):
    project_id, kept = lab(database), accept(database, assay="colonies", flask="1", donor="A")

    def analysed():
        measurements.add_result(database, fitted(outbox.unpublished(database, "segmenter")[-1]))
        return listing.find(database, project_id, kept.id).result.id

    def taught():
        (sample,) = grades.samples(database, project_id, REQUEST, "plain")
        return sample.result_id, sample.group, sample.line, sample.votes

    old, said = analysed(), {FIRST: "good", SECOND: rest.SKIPPED}
    together(lambda: grades.save(database, project_id, "ada", kept.id, old, said))
    measurements.reprocess(database, project_id, "ada", "key", rest.Reprocessing(ids=(kept.id,)))
    new = analysed()
    assert taught() == (old, "1", "A", {"r1c1": {"ada": "good"}})
    grades.save(database, project_id, "bo", kept.id, new, {SECOND: "poor"})
    assert taught() == (new, "1", "A", {"r1c2": {"bo": "poor"}})
    (choice,) = trainings.trainable(database, project_id)
    assert (choice.graded_images, choice.group_fields) == (1, ("donor", "flask"))


def test_racing_first_images_of_a_culture_make_one_experiment(database):
    for _ in range(6):
        accept(database, assay="colonies")
    jobs = outbox.unpublished(database, "segmenter")
    results = [fitted(job).model_copy(update={"series": "well A1"}) for job in jobs]
    together(lambda: measurements.add_result(database, results.pop()))
    (made,) = experiments.page(database, lab(database), rest.Paging()).items
    assert (made.name, experiments.measured(database, [made.id])) == ("well A1", {made.id: 6})
