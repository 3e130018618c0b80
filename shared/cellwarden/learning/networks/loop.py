"""The training loop."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import update_bn
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

from cellwarden.errors import InputError
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks.network import Epoch, Network
from cellwarden.learning.networks.objectives import Objective

Samples = Dataset[tuple[Any, ...]]
"""Pairs of an input and its target, which may be several arrays by name. It has a length."""
_Log = Callable[[str, Mapping[str, float], int], None]
_BATCHES_FOR_STATISTICS = 16


@dataclass(frozen=True)
class Recipe:
    build: Callable[[], nn.Module]
    """Called once the seed is set, so that the first weights follow from it."""
    objective: Objective
    optimiser: Callable[[Iterable[nn.Parameter]], Optimizer]
    """Its learning rate is the highest: it rises to that, and falls to nothing on a cosine."""
    epochs: int
    batch_size: int
    workers: int = 0
    """Processes that prepare the training samples, if that would keep a GPU waiting."""
    bfloat16: bool = False
    """Train in it on a CPU that has it too, which is nearly twice as fast. A GPU always does."""
    limit_s: float = math.inf
    """On a machine that would take longer, the rate falls by the clock and steps are left out."""


def train_network(
    recipe: Recipe,
    training: Samples,
    validation: Samples,
    *,
    seed: int,
    progress: Progress,
    logs: Path | None = None,
    checkpoint: Path | None = None,
) -> Network:
    """Train on a GPU if there is one, and keep the last epoch's weights.

    On the CPU, one seed and one number of threads give one network. `progress` is called after
    every batch. The validation samples, of which there may be none, only draw the curve. A run
    that was cut off goes on from its `checkpoint`, which is written after every epoch.
    """
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda" if on_gpu else "cpu")
    halved = on_gpu or (recipe.bfloat16 and bool(torch.cpu.get_capabilities().get("avx512_bf16")))
    with torch.random.fork_rng(range(torch.cuda.device_count())), _tensorboard(logs) as log:
        torch.manual_seed(seed)
        # With channels last, convolutions train nearly twice as fast on a CPU.
        module = recipe.build().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser = recipe.optimiser(module.parameters())
        shuffled = DataLoader(
            training,
            recipe.batch_size,
            shuffle=True,
            num_workers=recipe.workers,
            persistent_workers=recipe.workers > 0,
            pin_memory=on_gpu and recipe.workers > 0,
        )
        held_out = DataLoader(validation, recipe.batch_size)
        steps, step = recipe.epochs * len(shuffled), 0
        start, curve = time.monotonic(), []

        def done() -> float:
            # A slow start alone must not make the result depend on the clock.
            by_clock = 1.1 * (time.monotonic() - start) / recipe.limit_s - 0.1
            return min(max(step / steps, by_clock), 1)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda _: _rate(done(), steps))
        # Only now, since a new schedule overwrites the optimiser's rate.
        if checkpoint and checkpoint.exists():
            kept = torch.load(checkpoint, device)
            module.load_state_dict(kept["module"])
            optimiser.load_state_dict(kept["optimiser"])
            torch.set_rng_state(kept["random"].cpu())
            curve = [Epoch(*figures) for figures in kept["curve"]]
            step, start = kept["step"], start - kept["seconds"]

        def run_epoch(epoch: int, batches: DataLoader[Any]) -> dict[str, float]:
            nonlocal step
            sums: dict[str, float] = defaultdict(float)
            count = 0
            for inputs, targets in batches:
                with torch.set_grad_enabled(module.training):
                    with torch.autocast(device.type, torch.bfloat16, enabled=halved):
                        outputs = module(_to(device, inputs))
                    figures = recipe.objective(outputs.float(), _to(device, targets))
                values = _finite(figures)
                if module.training:
                    optimiser.zero_grad()
                    torch.autograd.backward(figures["loss"])
                    optimiser.step()
                    schedule.step()
                    step += 1
                    log("batch", {"loss": values["loss"]}, step)
                for name, value in values.items():
                    sums[name] += value * len(inputs)
                count += len(inputs)
                progress(done(), f"epoch {epoch} of {recipe.epochs}")
                if module.training and done() == 1:
                    break
            means = {name: total / count for name, total in sums.items()}
            log("training" if module.training else "validation", means, epoch)
            return means

        while done() < 1 or not curve:
            epoch = len(curve) + 1
            module.train()
            learned = run_epoch(epoch, shuffled)
            # Running statistics lag behind the weights, badly so if an epoch has few batches.
            update_bn(islice(shuffled, _BATCHES_FOR_STATISTICS), module, device)
            module.eval()
            curve.append(Epoch(learned, run_epoch(epoch, held_out)))
            if checkpoint:
                kept = {
                    "module": module.state_dict(),
                    "optimiser": optimiser.state_dict(),
                    "random": torch.get_rng_state(),
                    "curve": [(point.training, point.validation) for point in curve],
                    "step": step,
                    "seconds": time.monotonic() - start,
                }
                torch.save(kept, partly := checkpoint.with_suffix(".part"))
                partly.replace(checkpoint)
        shape = tuple(training[0][0].shape)
        return Network(module.cpu(), shape, tuple(curve), step, time.monotonic() - start)


def _to(device: torch.device, batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return {name: _to(device, part) for name, part in batch.items()}
    return batch.to(device, non_blocking=True)


def _rate(done: float, steps: int) -> float:
    """The share of the highest learning rate; the first tenth of the steps warm up."""
    return min(1, 10 * (done + 1 / steps)) * (1 + math.cos(math.pi * done)) / 2


def _finite(figures: Mapping[str, Tensor]) -> dict[str, float]:
    values = {name: figure.item() for name, figure in figures.items()}
    if not math.isfinite(values["loss"]):
        raise InputError("the network cannot learn from these samples: its loss is not finite")
    return values


@contextmanager
def _tensorboard(folder: Path | None) -> Iterator[_Log]:
    if folder is None:
        yield lambda *_: None
        return
    with SummaryWriter(str(folder)) as writer:

        def log(phase: str, figures: Mapping[str, float], step: int) -> None:
            for name, value in figures.items():
                writer.add_scalar(f"{name}/{phase}", value, step)

        yield log
