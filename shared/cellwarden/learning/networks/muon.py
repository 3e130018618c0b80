"""Muon (Jordan et al. 2024) for convolutions. Torch's own takes only matrices."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NARROWEST = 16
_QUINTIC = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    """Each hidden convolution steps along its orthogonalised momentum; AdamW moves the rest.

    The steps are scaled to AdamW's usual size, so one learning rate serves both.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        hidden: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for weight in parameters:
            is_hidden = weight.ndim == 4 and weight.shape[1] >= _NARROWEST and weight.shape[2] > 1
            (hidden if is_hidden else rest).append(weight)
        super().__init__(rest, lr, betas=(0.9, 0.99), weight_decay=0, foreach=True)
        self._momenta = {weight: torch.zeros_like(weight) for weight in hidden}
        self._decay = weight_decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        super().step()
        rate = self.param_groups[0]["lr"]
        for weight, momentum in self._momenta.items():
            assert weight.grad is not None
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
            direction = _orthogonalised(ahead.flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5
            weight.mul_(1 - rate * self._decay).sub_(
                direction.view(weight.shape), alpha=rate * size
            )
            weight.grad = None


def _orthogonalised(wide: Tensor) -> Tensor:
    """Five Newton–Schulz steps bring every singular value near 1."""
    a, b, c = _QUINTIC
    wide = wide / (wide.norm() + 1e-12)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide
