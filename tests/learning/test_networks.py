import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn
from torch.utils.data import TensorDataset

from cellwarden.errors import InputError
from cellwarden.learning.networks import Recipe, classification, train_network

RECIPE = Recipe(
    lambda: nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 2)),
    classification,
    partial(torch.optim.Adam, lr=0.05),
    epochs=8,
    batch_size=32,
)


def quadrants(count, seed):
    """Points labelled by whether their coordinates have the same sign, which no line separates."""
    points = torch.randn(count, 2, generator=torch.Generator().manual_seed(seed))
    return TensorDataset(points, (points.prod(dim=1) > 0).long())


def train(recipe=RECIPE, training=None, held_out=100, seed=0, progress=lambda *_: None, logs=None):
    training, validation = training or quadrants(300, 1), quadrants(held_out, 2)
    return train_network(recipe, training, validation, seed=seed, progress=progress, logs=logs)


def test_the_curve_ends_at_the_networks_own_score_on_the_validation_samples():
    network = train()
    points, targets = (tensor.numpy() for tensor in quadrants(100, 2).tensors)
    accuracy = np.mean(network.logits(points).argmax(axis=1) == targets)
    assert accuracy > 0.9
    assert len(network.curve) == 8
    assert network.curve[-1].validation["accuracy"] == pytest.approx(accuracy)
    assert network.curve[-1].training["loss"] < network.curve[0].training["loss"] / 2


def test_the_seed_alone_decides_the_network_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    first, again, other = (train(seed=seed).logits(np.eye(2)) for seed in (1, 1, 2))
    assert torch.equal(torch.get_rng_state(), state)
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_run_that_was_cut_off_goes_on_from_its_checkpoint(tmp_path):
    run = partial(train_network, RECIPE, quadrants(300, 1), quadrants(100, 2), seed=0)
    checkpoint, steps = tmp_path / "checkpoint.pt", []

    def cut_off(_share, step):
        if step == "epoch 4 of 8":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=cut_off, checkpoint=checkpoint)
    resumed = run(progress=lambda _, step: steps.append(step), checkpoint=checkpoint)
    whole = train()
    assert steps[0] == "epoch 4 of 8"
    assert (resumed.steps, resumed.curve) == (whole.steps, whole.curve)
    assert np.array_equal(resumed.logits(np.eye(2)), whole.logits(np.eye(2)))


def test_another_objective_fits_a_line_with_no_validation_samples():
    x = torch.linspace(-1, 1, 64)[:, None]
    recipe = replace(
        RECIPE,
        build=lambda: nn.Linear(1, 1),
        objective=lambda outputs, targets: {"loss": (outputs - targets).square().mean()},
        optimiser=partial(torch.optim.SGD, lr=0.5),
        batch_size=8,
    )
    network = train(recipe, TensorDataset(x, 3 * x - 1), held_out=0)
    assert network.logits(np.array([[0], [1]])).ravel() == pytest.approx([-1, 2], abs=0.01)
    assert network.curve[-1].validation == {}


def test_progress_rises_to_one_and_tensorboard_gets_every_batch_and_epoch(tmp_path):
    shares = []
    network = train(progress=lambda share, _: shares.append(share), logs=tmp_path)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (1 / 80, 1)
    events = EventAccumulator(str(tmp_path)).Reload()
    assert len(events.Scalars("loss/batch")) == 80
    assert [event.value for event in events.Scalars("accuracy/validation")] == pytest.approx(
        [epoch.validation["accuracy"] for epoch in network.curve]
    )


def test_progress_can_cancel_and_the_logs_so_far_are_kept(tmp_path):
    def cancel(share, _):
        if share >= 0.5:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        train(progress=cancel, logs=tmp_path)
    assert len(EventAccumulator(str(tmp_path)).Reload().Scalars("loss/batch")) == 40


def test_a_loss_that_is_not_finite_gives_no_network():
    with pytest.raises(InputError, match="not finite"):
        train(training=TensorDataset(torch.full((4, 2), torch.nan), torch.zeros(4).long()))


def test_importing_the_package_imports_no_torch():
    code = "import sys, cellwarden.learning.networks; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
