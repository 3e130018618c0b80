"""What a network is trained to do."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor
from torch.nn.functional import cross_entropy

Objective = Callable[[Tensor, Any], Mapping[str, Tensor]]
"""From a batch's outputs and targets to named means over it. The one named "loss" is minimised."""


def classification(logits: Tensor, targets: Tensor) -> dict[str, Tensor]:
    right = logits.argmax(dim=1) == targets
    return {"loss": cross_entropy(logits, targets), "accuracy": right.float().mean()}
