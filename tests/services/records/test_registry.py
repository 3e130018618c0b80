import uuid
from datetime import timedelta

import pytest

from cellwarden.learning.card import read_card
from cellwarden.learning.verdict import Verdict
from cellwarden.platform import events, rest
from cellwarden_services.api.records import (
    failures,
    listing,
    measurements,
    models,
    outbox,
    trainings,
)
from cellwarden_services.api.records.errors import ConflictError
from cellwarden_services.api.records.tables import now
from tests.services.examples import DIGEST, accept, fitted, lab, together

REQUEST = rest.TrainingRequest(assay="relaxometry", group_by="flask")
VERDICT = Verdict(label="a", probabilities={"a": 0.9, "b": 0.1}, simulated_model=False)


@pytest.fixture
def card(trained):
    return read_card(trained.json("GET", "/models/1")["card"] | {"protocol": "plain"})


def start(database, key=None):
    snapshot = {"protocol": "plain", "data_sha256": DIGEST, "sample_count": 4}
    trainings.accept(
        database, lab(database), "ada", key or uuid.uuid4().hex, REQUEST, settings={}, **snapshot
    )
    return outbox.unpublished(database, "trainer")[-1]


def finish(database, job, card):
    models.add(database, events.ModelTrained(**job.address, files={"f": DIGEST}, logs={}), card)


def registry(database):
    found = models.page(database, lab(database), rest.Paging()).items
    return {model.version: model.promoted for model in found}


def arrive(database, protocol="plain", **fields):
    kept = accept(database, **fields)
    measurements.add_result(database, fitted(outbox.unpublished(database, "fitter")[-1], protocol))
    return listing.find(database, lab(database), kept.id)


def test_racing_requests_and_racing_trainers_make_one_model(database, card):
    (job,) = {job.job_id: job for job in together(lambda: start(database, "key"))}.values()
    together(lambda: finish(database, job, card))
    assert registry(database) == {1: False}
    with pytest.raises(ConflictError):
        trainings.cancel(database, job.project_id, "ada", job.subject_id)


def test_models_that_arrive_together_get_a_version_each(database, card):
    jobs = [start(database) for _ in range(6)]
    together(lambda: finish(database, jobs.pop(), card))
    assert sorted(registry(database)) == [1, 2, 3, 4, 5, 6]


def test_a_cancelled_training_gives_no_model_and_its_trainer_is_not_wanted(database, card):
    job = start(database)
    trainings.cancel(database, job.project_id, "ada", job.subject_id)
    news = events.TrainingProgressed(**job.address, share=0.5, step="x")
    assert not trainings.note_progress(database, news)
    finish(database, job, card)
    assert registry(database) == {}
    assert trainings.find(database, job.project_id, job.subject_id).state == "cancelled"


def test_a_training_is_taken_for_lost_only_once_its_trainer_falls_silent(database):
    job, second = start(database), timedelta(seconds=1)
    outbox.mark_published(database, job)
    heard = now()
    trainings.note_progress(database, events.TrainingProgressed(**job.address, share=0, step="x"))
    assert outbox.recall(database, "trainer", heard + 5 * second, second) == (0, [])
    assert outbox.recall(database, "trainer", now() + 60 * second, second) == (1, [])


def test_one_model_serves_each_protocol_and_rolling_back_brings_the_one_before(database, card):
    for protocol in ("plain", "plain", "other"):
        finish(database, start(database), card.model_copy(update={"protocol": protocol}))
    project_id = lab(database)
    for version in (2, 1, 1, 3):
        models.promote(database, project_id, "ada", version)
    assert registry(database) == {1: True, 2: False, 3: True}
    assert [arrive(database, p).result.model_version for p in ("plain", "other", "")] == [
        1,
        3,
        None,
    ]
    with pytest.raises(ConflictError):
        models.roll_back(database, project_id, "ada", 2)
    assert models.roll_back(database, project_id, "ada", 1).promoted.version == 2
    assert models.roll_back(database, project_id, "ada", 2).promoted is None
    assert arrive(database).result.no_verdict == "no model"


def test_a_failed_classification_keeps_its_analysis_and_a_retry_only_classifies(database, card):
    finish(database, start(database), card)
    models.promote(database, project_id := lab(database), "ada", 1)
    pending = arrive(database)
    (job,) = outbox.unpublished(database, "inference")
    failures.note(database, job.failure("it broke", bad_input=False))
    assert (pending.state, listing.find(database, project_id, pending.id).state) == (
        "pending",
        "failed",
    )
    measurements.retry(database, project_id, "ada", pending.id)
    (again,) = outbox.unpublished(database, "inference")
    answer = events.SampleClassified(**again.address, verdict=VERDICT)
    together(lambda: measurements.add_verdict(database, answer))
    done = listing.find(database, project_id, pending.id)
    assert [(r.verdict, r.no_verdict) for r in done.results] == [
        (None, "it broke"),
        (VERDICT, None),
    ]
    assert (done.state, outbox.depths(database, project_id)) == ("done", {})


def test_a_training_takes_only_labelled_samples_that_have_a_result(database):
    first = arrive(database, label="a", flask="1")
    arrive(database, label="b", flask="2", donor="x")
    arrive(database, "other", label="a")
    arrive(database)
    accept(database, label="a")
    plain, other = trainings.trainable(database, lab(database))
    assert (plain.labels, plain.group_fields) == ({"a": 1, "b": 1}, ("flask",))
    assert (other.protocol, other.group_fields) == ("other", ())
    for group_by, groups in (("flask", ["1", "2"]), (None, [None, None])):
        request = REQUEST.model_copy(update={"group_by": group_by})
        chosen = trainings.samples(database, lab(database), request, "plain")
        assert ([s.group for s in chosen], chosen[0].result_id) == (groups, first.result.id)
