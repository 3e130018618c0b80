"""Parametric UMAP (Sainburg, McInnes and Gentner 2021): a network learns the map, so that placing
a new particle needs neither the references nor their neighbour graph."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn
from torch.utils.data import TensorDataset

from cellwarden.arrays import Numbers
from cellwarden.flow.monitor.autoencoder import Perceptron
from cellwarden.learning.contract import Progress
from cellwarden.learning.networks import Recipe, train_network

_POINTS = 10_000
_NEIGHBOURS = 15
_EDGES_A_STEP = 512
_STEPS = 4000
_STEPS_AN_EPOCH = 400
_NEGATIVES = 5
_A, _B = 1.577, 0.895
"""UMAP's similarity in the map is 1 / (1 + a d²ᵇ); these give its usual least distance of 0.1."""


def train_map(
    latents: Numbers, *, seed: int, progress: Progress, logs: Path | None, effort: float
) -> nn.Module:
    """From latent points, which come in random order, to the plane."""
    latents = latents[:_POINTS]
    graph = _fuzzy_graph(latents)
    steps = math.ceil(effort * _STEPS)
    shape = min(steps, _STEPS_AN_EPOCH), _EDGES_A_STEP
    edges = np.random.default_rng(seed).choice(graph.nnz, shape, p=graph.data / graph.data.sum())
    pairs = torch.from_numpy(latents[np.stack([graph.row[edges], graph.col[edges]], axis=1)])
    recipe = Recipe(
        partial(Perceptron, latents.shape[1], 2),
        _cross_entropy,
        partial(torch.optim.AdamW, lr=1e-2, fused=True),
        epochs=math.ceil(steps / len(pairs)),
        batch_size=1,
    )
    samples, nothing = (TensorDataset(some, torch.zeros(len(some))) for some in (pairs, pairs[:0]))
    return train_network(recipe, samples, nothing, seed=seed, progress=progress, logs=logs).module


def _fuzzy_graph(points: Numbers) -> sparse.coo_array:
    """Each point's weights fall off from its nearest neighbour, and add up to log₂ k."""
    distances, neighbours = NearestNeighbors(n_neighbors=_NEIGHBOURS - 1).fit(points).kneighbors()
    beyond = (distances - distances[:, :1]).astype(float)
    log_widths = np.zeros((len(points), 1))
    for step in 4 / 2 ** np.arange(16):
        weights = np.exp(-beyond / np.exp(log_widths))
        log_widths -= step * np.sign(weights.sum(axis=1, keepdims=True) - np.log2(_NEIGHBOURS))
    rows = np.arange(len(points)).repeat(_NEIGHBOURS - 1)
    directed = sparse.csr_array((weights.ravel(), (rows, neighbours.ravel())), (len(points),) * 2)
    return sparse.coo_array(directed + directed.T - directed * directed.T)


def _cross_entropy(placed: Tensor, _: Tensor) -> dict[str, Tensor]:
    """An edge's ends attract each other, and the ends of other edges repel them."""
    heads, tails = placed[0]
    others = torch.stack([tails.roll(shift, 0) for shift in range(_NEGATIVES + 1)])
    odds_against = _A * ((heads - others).square().sum(dim=2) + 1e-3) ** _B
    repulsion = (1 / odds_against[1:]).log1p().sum(dim=0)
    return {"loss": (odds_against[0].log1p() + repulsion).mean()}
