"""Chooses the samples of a training, and refuses at once one that cannot work."""

from collections.abc import Sequence

from cellwarden import learning
from cellwarden.errors import InputError
from cellwarden.learning.concordance import consensus
from cellwarden.learning.from_marks import FEWEST_FIELDS
from cellwarden.platform import rest
from cellwarden.platform.training import AnySample, TrainingSet
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.grading.sides import gradable
from cellwarden_services.api.intake import assay_named, checked
from cellwarden_services.api.records import corrections, grades, trainings
from cellwarden_services.api.records.database import Database

MAX_SAMPLES = 20_000
_Gathered = tuple[Sequence[AnySample], int]
"""The samples, and how many examples they give."""


def accept(
    here: Facility, project_id: str, actor: str, retry_key: str, request: rest.TrainingRequest
) -> rest.Training:
    """Return once the list of samples and the record are stored. Later labels do not change it."""
    if first := trainings.repeated(here.database, project_id, retry_key, request):
        return first
    assay = assay_named(request.assay)
    settings = checked(assay.training.settings, request.settings, "settings")
    choices = [c for c in trainings.trainable(here.database, project_id) if c.assay == assay.name]
    by_grades = not request.labels and any(choice.graded_images for choice in choices)
    protocol = _protocol(request, [c for c in choices if bool(c.graded_images) == by_grades])
    gather = _graded if by_grades else _labelled if assay.training.from_labels else _corrected
    samples, count = gather(here.database, project_id, request, protocol)
    if request.group_by and (loose := [s.name for s in samples if s.group is None]):
        raise InputError(
            f"the {request.group_by} is missing for {len(loose)} of the {len(samples)} "
            f"samples, such as {loose[0]!r}; set it, or group by another field"
        )
    data = TrainingSet(samples=tuple(samples)).model_dump_json().encode()
    training = trainings.accept(
        here.database,
        project_id,
        actor,
        retry_key,
        request,
        protocol=protocol,
        settings=settings.model_dump(mode="json"),
        data_sha256=here.blobs.put(project_id, data),
        sample_count=count,
    )
    here.dispatcher.wake()
    return training


def _labelled(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> _Gathered:
    samples = trainings.samples(database, project_id, request, protocol)
    samples = learning.without_copies(samples, (f"{s.arrays} {s.values}" for s in samples))
    assay_named(request.assay).learning().check_labels([sample.label for sample in samples])
    return samples, len(samples)


def _corrected(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> _Gathered:
    """Failing another group, the images that come from the same raw files are one."""
    samples = corrections.samples(database, project_id, request, protocol)
    if (count := sum(len(sample.dots) for sample in samples)) < FEWEST_FIELDS:
        raise InputError("one image is held out to score the model, so correct at least two")
    if request.group_by:
        return samples, count
    numbers = {key: n for n, key in enumerate(dict.fromkeys(s.manifest for s in samples), 1)}
    return [s.model_copy(update={"group": f"sample {numbers[s.manifest]}"}) for s in samples], count


def _graded(
    database: Database, project_id: str, request: rest.TrainingRequest, protocol: str
) -> _Gathered:
    samples = grades.samples(database, project_id, request, protocol)
    agreed = (consensus(votes.values()) for sample in samples for votes in sample.votes.values())
    try:
        if len(samples) < 2:
            raise InputError("they all lie in one image, and one is held out to score the model")
        assay_named(request.assay).learning().check_labels([grade for grade in agreed if grade])
    except InputError as error:
        raise InputError(
            f"the graded tiles are too few: {error}; grade more, or name the labels to learn "
            "from labelled samples"
        ) from error
    return samples, len(samples)


def _protocol(request: rest.TrainingRequest, choices: list[rest.Trainable]) -> str:
    counts = {c.protocol: count for c in choices if (count := c.count(request.labels))}
    if not choices:
        raise InputError(
            f"no labelled {request.assay} sample has a result yet; label some first"
            + ", or grade their tiles" * (request.assay in gradable())
            if assay_named(request.assay).training.from_labels
            else f"no {request.assay} image has been corrected yet; correct the dots of some first"
        )
    known = {n for c in choices if request.protocol in (None, c.protocol) for n in c.labels}
    if known and (absent := sorted(set(request.labels) - known)):
        raise InputError(f"no sample with a result has the label {absent[0]!r}")
    protocol = request.protocol or (next(iter(counts)) if len(counts) == 1 else None)
    if protocol is None or protocol not in counts:
        listed = " or ".join(f'"{name}" ({n} sample{"s" * (n > 1)})' for name, n in counts.items())
        raise InputError(f"a model serves one protocol, so choose {listed}")
    if counts[protocol] > MAX_SAMPLES:
        raise InputError(f"a training takes at most {MAX_SAMPLES:,} samples; choose fewer labels")
    return protocol
