"""Scores and calibration, from predictions for held-out samples."""

import numpy as np

from cellwarden.arrays import Floats, Ints, Numbers
from cellwarden.learning.classifier_card import Accuracy
from cellwarden.learning.runtime import log_softmax

_Z_95 = 1.96
_LOG_TEMPERATURES = np.linspace(-3, 4, 71)
_TEMPERATURE_DOUBT = np.where(_LOG_TEMPERATURES < 0, 0.4, 1.2)
"""The prior's width in ln T. A few samples, all right, cannot claim certainty, but a few wrong
ones can take it away."""
_LEAST_PROBABILITY = 1e-3


def losses(logits: Numbers, targets: Ints) -> Floats:
    """Each sample's log loss, bounded so that one mislabelled sample cannot outweigh the rest."""
    right = log_softmax(logits)[np.arange(len(targets)), targets]
    bounded: Floats = -np.log(_LEAST_PROBABILITY + (1 - _LEAST_PROBABILITY) * np.exp(right))
    return bounded


def calibrate(logits: Numbers, targets: Ints) -> float:
    """The temperature that, dividing the logits, makes the held-out labels most probable."""
    totals = [losses(logits / np.exp(log), targets).sum() for log in _LOG_TEMPERATURES]
    costs = totals + (_LOG_TEMPERATURES / _TEMPERATURE_DOUBT) ** 2 / 2
    return float(np.exp(_LOG_TEMPERATURES[np.argmin(costs)]))


def score(
    logits: Numbers,
    refused: Numbers,
    targets: Ints,
    groups: Ints,
    *,
    validation: str,
    independent: bool,
) -> Accuracy:
    called = logits.argmax(axis=1)
    confusion = np.zeros((logits.shape[1],) * 2, int)
    np.add.at(confusion, (targets, called), 1)
    present = confusion.any(axis=1)
    return Accuracy(
        accuracy=float(np.mean(called == targets)),
        accuracy_interval=_interval(called == targets, groups),
        balanced_accuracy=float(np.mean(confusion.diagonal()[present] / confusion.sum(1)[present])),
        log_loss=float(losses(logits, targets).mean()),
        refused=float(refused.mean()),
        confusion=confusion.tolist(),
        validation=validation,
        independently_validated=independent,
    )


def effective_count(right: Numbers, groups: Ints) -> float:
    """Samples of a group that err together count as fewer (Kish)."""
    share, count = right.mean(), float(len(right))
    if between := np.sum(np.bincount(groups, right - share) ** 2):
        count /= max(1, between / (count * share * (1 - share)))
    return float(count)


def _interval(right: Numbers, groups: Ints) -> tuple[float, float]:
    """Wilson's interval."""
    share, count = right.mean(), effective_count(right, groups)
    centre = share + _Z_95**2 / (2 * count)
    reach = _Z_95 * np.sqrt(share * (1 - share) / count + (_Z_95 / (2 * count)) ** 2)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + _Z_95**2 / count), 0, 1)
    return float(low), float(high)
