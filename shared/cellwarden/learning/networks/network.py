"""A trained network: its learning curve, its outputs and its ONNX file."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import nn

from cellwarden.arrays import Numbers

_BATCH = 16


@dataclass(frozen=True)
class Epoch:
    """One point of a learning curve: the mean of each of the objective's figures."""

    training: Mapping[str, float]
    """Gathered as the weights changed, with dropout on."""
    validation: Mapping[str, float]
    """After the epoch. Empty if there were no validation samples."""


@dataclass(frozen=True)
class Network:
    module: nn.Module
    """On the CPU, in evaluation mode."""
    input_shape: tuple[int, ...]
    """Of one sample."""
    curve: tuple[Epoch, ...]
    steps: int = 0
    seconds: float = 0

    @torch.inference_mode()
    def logits(self, inputs: Numbers) -> Numbers:
        batches = torch.split(torch.tensor(inputs, dtype=torch.float32), _BATCH)
        return torch.cat([self.module(batch) for batch in batches]).numpy()

    def onnx(self) -> bytes:
        """From `inputs` to `logits`, for a batch of any size."""
        return export(self.module, self.input_shape)


def export(
    module: nn.Module,
    input_shape: tuple[int, ...],
    *,
    any_size: bool = False,
    notes: Mapping[str, str] | None = None,
) -> bytes:
    """With `any_size`, the last two axes are free too. `notes` become the file's metadata."""
    free = (0, len(input_shape) - 1, len(input_shape)) if any_size else (0,)
    with _quiet_exporter():
        program = torch.onnx.export(
            module,
            # The exporter would take a batch of one for a constant.
            (torch.zeros(2, *input_shape),),
            input_names=["inputs"],
            output_names=["logits"],
            dynamic_shapes=(dict.fromkeys(free, torch.export.Dim.DYNAMIC),),
            verbose=False,
        )
    assert program is not None
    # Each node comes with a stack trace, whose paths would make equal models differ.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.metadata_props.update(notes or {})
    return bytes(program.model_proto.SerializeToString())


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It warns of its own internals and of a missing torchvision; a user can act on neither."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logger.setLevel(level)
