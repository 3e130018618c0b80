"""One label for each image, for `cellwarden classify`."""

from collections.abc import Iterator, Sequence

import numpy as np

from cellwarden.assay import Refusal, Source
from cellwarden.colonies.declaration import ASSAY
from cellwarden.colonies.grading.card import ColonyCard
from cellwarden.colonies.grading.grader import pooled
from cellwarden.colonies.options import Options
from cellwarden.colonies.result import Colonies
from cellwarden.errors import InputError
from cellwarden.learning.applying import analyse
from cellwarden.learning.model import Model
from cellwarden.learning.runtime import log_softmax
from cellwarden.learning.verdict import CLOSE_CALL, UNKNOWN, Verdict


def label_images(
    sources: Sequence[Source], options: Options, model: Model, *, allow_simulated: bool
) -> Iterator[tuple[str, Verdict] | Refusal]:
    """An image's label is the class that is most probable over all its tiles."""
    assert isinstance(model.card, ColonyCard)
    if not model.card.classes:
        raise InputError("the model has retrained detectors but no grades; train it with labels")
    for source in sources:
        try:
            analysis = analyse(ASSAY, source, options, model, allow_simulated=allow_simulated)
        except InputError as error:
            yield Refusal(str(source), str(error))
        else:
            yield str(source), _verdict(analysis.result, model.card)


def _verdict(result: Colonies, card: ColonyCard) -> Verdict:
    assert card.fit
    logits, doubt = np.zeros(len(card.classes)), "The image has no tile that could be graded."
    if tiles := result.tiles:
        each = [[(tile.probabilities or {})[name] for name in card.classes] for tile in tiles]
        logits, unlike = pooled(np.array(each), np.array([t.label == UNKNOWN for t in tiles]))
        logits = logits / (card.fit.image_temperature if len(tiles) > 1 else 1)
        doubt = "The image is unlike those that the model learned from." * unlike
    probabilities = np.exp(log_softmax(logits[None]))[0]
    second, first = (card.classes[i] for i in np.argsort(probabilities, stable=True)[-2:])
    is_close = probabilities.max() < CLOSE_CALL
    caution = doubt or f"A close call: it could also be {second}." * bool(is_close)
    return Verdict(
        label=UNKNOWN if doubt else first,
        probabilities=dict(zip(card.classes, probabilities.tolist(), strict=True)),
        simulated=result.simulated,
        simulated_model=card.simulated,
        warnings=tuple(filter(None, (caution, *result.warnings))),
    )
