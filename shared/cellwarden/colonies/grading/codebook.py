"""Filters learned from a lab's own tiles, with no grades.

Small windows are whitened and clustered by spherical k-means (Coates and Ng, 2012), at two scales.
A filter answers with the best of its four quarter turns, so turning a tile changes nothing.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cellwarden.arrays import Numbers
from cellwarden.colonies.grading.heads import as_onnx
from cellwarden.colonies.grading.patches import in_deviations

_FILTERS, _SIDE_PX = 16, 7
_TILES, _WINDOWS, _ROUNDS = 512, 12_000, 8
_NOISE_FLOOR = 1
"""In a pixel's variances. Whitening raises nothing fainter, which differs between microscopes."""
_RARE = 0.95
_SCALE = """
    {s}_0 = Conv ({s}, {s}_filters_0)
    {s}_1 = Conv ({s}, {s}_filters_1)
    {s}_2 = Conv ({s}, {s}_filters_2)
    {s}_3 = Conv ({s}, {s}_filters_3)
    {s}_best = Max ({s}_0, {s}_1, {s}_2, {s}_3)
    {s}_any = Relu ({s}_best)
    {s}_above = Sub ({s}_best, {s}_thresholds)
    {s}_rare = Relu ({s}_above)
    {s}_top = ReduceMax ({s}_any, filter_axis)
    {s}_bar = Mul ({s}_top, nearly)
    {s}_lead = Sub ({s}_any, {s}_bar)
    {s}_wins = Relu ({s}_lead)
    {s}_wins_mean = GlobalAveragePool ({s}_wins)
    {s}_rare_mean = GlobalAveragePool ({s}_rare)
    {s}_peak = GlobalMaxPool ({s}_any)
    {s}_pooled = Concat <axis = 1> ({s}_wins_mean, {s}_rare_mean, {s}_peak)
"""
_GRAPH = f"""
codebook (float[N, 1, 48, 48] inputs) => (float[N, D] textures)
<int64[1] filter_axis = {{1}}, float nearly = {{0.8}}> {{
    fine = Identity (inputs)
    coarse = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (inputs)
    {_SCALE.format(s="fine")}
    {_SCALE.format(s="coarse")}
    both = Concat <axis = 1> (fine_pooled, coarse_pooled)
    flat = Flatten (both)
    textures = Sqrt (flat)
}}
"""


def learn_codebook(patches: Numbers, seed: int) -> bytes:
    """An ONNX file, from patches to three numbers for each filter: by how much it leads the
    others, how much of its answer is of a rare strength, and its strongest answer."""
    rng = np.random.default_rng(seed)
    fine = in_deviations(patches[rng.permutation(len(patches))[:_TILES]])
    coarse = fine.reshape(len(fine), -1, 2, fine.shape[2] // 2, 2).mean(axis=(2, 4))
    weights = {}
    for scale, pixels in (("fine", fine), ("coarse", coarse)):
        every = sliding_window_view(pixels, (_SIDE_PX, _SIDE_PX), axis=(1, 2))
        windows = every[tuple(rng.integers(every.shape[:3], size=(_WINDOWS, 3)).T)]
        filters = _turns(_cluster(windows.reshape(_WINDOWS, -1), rng))
        answers = (filters @ windows.reshape(_WINDOWS, -1).T).max(axis=0)
        weights[f"{scale}_thresholds"] = np.quantile(answers, _RARE, axis=1)[:, None, None]
        for turn, own in enumerate(filters):
            weights[f"{scale}_filters_{turn}"] = own.reshape(_FILTERS, 1, _SIDE_PX, _SIDE_PX)
    return as_onnx(_GRAPH, {name: own.astype(np.float32) for name, own in weights.items()})


def _cluster(windows: Numbers, rng: np.random.Generator) -> Numbers:
    """Filters × pixels, with the whitening folded in."""
    # The covariance of all four turns makes a whitening that commutes with turning.
    turned = _turns(windows)
    every = turned.reshape(-1, windows.shape[1])
    sizes, axes = np.linalg.eigh(every.T @ every / len(every))
    whitening = axes / np.sqrt(sizes.clip(0) + _NOISE_FLOOR) @ axes.T
    white, rows = turned @ whitening, np.arange(len(windows))
    atoms = rng.standard_normal((_FILTERS, windows.shape[1]), np.float32)
    for _ in range(_ROUNDS):
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        fits = (white @ atoms.T).transpose(1, 0, 2).reshape(len(windows), -1)
        turn, atom = np.divmod(fits.argmax(axis=1), _FILTERS)
        pulls = (atom == np.arange(_FILTERS)[:, None]) * fits.max(axis=1)
        atoms += pulls @ white[turn, rows]
    filters: Numbers = atoms / np.linalg.norm(atoms, axis=1, keepdims=True) @ whitening
    return filters


def _turns(flat: Numbers) -> Numbers:
    """4 × windows × pixels."""
    order = np.arange(_SIDE_PX**2).reshape(_SIDE_PX, _SIDE_PX)
    return np.stack([flat[:, np.rot90(order, turn).ravel()] for turn in range(4)])
