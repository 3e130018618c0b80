"""Chooses the samples of a training, and refuses at once one that cannot work."""

from cellwarden import learning
from cellwarden.errors import InputError
from cellwarden.platform import rest
from cellwarden.platform.training import TrainingSet
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.intake import assay_named
from cellwarden_services.api.records import trainings

MAX_SAMPLES = 20_000


def accept(
    here: Facility, project_id: str, actor: str, retry_key: str, request: rest.TrainingRequest
) -> rest.Training:
    """Return once the list of samples and the record are stored. Later labels do not change it."""
    if first := trainings.repeated(here.database, project_id, retry_key, request):
        return first
    protocol = _protocol(request, trainings.trainable(here.database, project_id))
    samples = trainings.samples(here.database, project_id, request, protocol)
    samples = learning.without_copies(samples, (f"{s.arrays} {s.values}" for s in samples))
    learning.check_labels([sample.label for sample in samples])
    if request.group_by and (loose := [s.name for s in samples if s.group is None]):
        raise InputError(
            f"the {request.group_by} is missing for {len(loose)} of the {len(samples)} labelled "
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
        data_sha256=here.blobs.put(project_id, data),
        sample_count=len(samples),
    )
    here.dispatcher.wake()
    return training


def _protocol(request: rest.TrainingRequest, choices: list[rest.Trainable]) -> str:
    assay_named(request.assay)
    choices = [choice for choice in choices if choice.assay == request.assay]
    counts = {
        choice.protocol: count
        for choice in choices
        if (count := sum(choice.labels.get(n, 0) for n in set(request.labels or choice.labels)))
    }
    if not choices:
        raise InputError(f"no labelled {request.assay} sample has a result yet; label some first")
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
