"""Non-negative Tikhonov regularisation with a separable kernel.

Minimises ‖K₁ F K₂ᵀ − S‖² + α‖F‖² over F ≥ 0 through its dual (Butler, Reeds and Dawson, 1981).
With A the kernel in the basis of its singular vectors, F = max(0, Aᵀc), and c minimises

    φ(c) = ½‖max(0, Aᵀc)‖² + ½α‖c‖² − sᵀc,

which is convex and piecewise quadratic in a few hundred unknowns, so Newton's method ends on the
exact optimum. At the optimum αc is the residual, which does not depend on how fine the grid is:
a coarse grid can therefore do most of the work for a fine one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import lapack

from cellwarden.arrays import Floats, Ints
from cellwarden.errors import InputError

_NEGLIGIBLE = 1e-4
"""A pair of singular vectors is left out where (s₁s₂)² is below this share of α."""
_SKETCH_SIZE = 40
_COARSE_POINTS = 60
_MAX_STEPS = 2000
_SMALLEST_ALPHA = 1e-16
"""As a share of the kernel's largest gain. A smaller α would be lost in rounding."""
_ROUGH = 1e-3
"""A tolerance that is enough for a starting point."""


@dataclass(frozen=True)
class Factor:
    """One axis's kernel as `left @ right`, with orthonormal columns in `left`."""

    left: Floats
    singular: Floats
    right: Floats
    """Rank × grid points; row i has the norm `singular[i]`."""

    @classmethod
    def of(cls, kernel: Floats) -> Factor:
        if min(kernel.shape) > _SKETCH_SIZE:
            # A Laplace kernel's singular values fall geometrically, so a few dozen random
            # combinations of its columns span it to rounding.
            basis = np.linalg.qr(kernel @ _sketch(kernel.shape[1]))[0]
        else:
            basis = np.eye(kernel.shape[0])
        projected = basis.T @ kernel
        rotation, singular, _ = np.linalg.svd(projected, full_matrices=False)
        return cls(basis @ rotation, singular, rotation.T @ projected)

    def coarse(self) -> Factor:
        """The same problem on fewer grid points, ends included.

        Each is weighted by the root of the number it stands for, which keeps the meaning of α.
        """
        kept, shares = coarse_points(self.right.shape[1])
        return Factor(self.left, self.singular, self.right[:, kept] * np.sqrt(shares))


def coarse_points(size: int) -> tuple[Ints, Floats]:
    """The points of an axis that its coarse form keeps, and how many each stands for."""
    kept = np.linspace(0, size - 1, min(size, _COARSE_POINTS)).round().astype(np.intp)
    return kept, np.diff(np.concatenate([[-0.5], (kept[1:] + kept[:-1]) / 2, [size - 0.5]]))


@dataclass(frozen=True)
class Solution:
    """The optimum for one α."""

    alpha: float
    amplitude: Floats
    dual: Floats
    """c, as a matrix over both factors' singular vectors."""

    @property
    def penalty(self) -> float:
        return self.alpha * float(np.sum(self.amplitude**2))


class Problem:
    """One signal and its two kernels, to be solved for any α."""

    def __init__(self, signal: Floats, first: Factor, second: Factor) -> None:
        self.signal, self.first, self.second = signal, first, second
        self._projected = first.left.T @ signal @ second.left
        self._gains = np.outer(first.singular, second.singular) ** 2
        self.largest_gain = float(self._gains[0, 0])

    def coarse(self) -> Problem:
        return Problem(self.signal, self.first.coarse(), self.second.coarse())

    def predict(self, amplitude: Floats) -> Floats:
        core = self.first.right @ amplitude @ self.second.right.T
        return self.first.left @ core @ self.second.left.T

    def misfit(self, solution: Solution) -> float:
        return float(np.sum((self.signal - self.predict(solution.amplitude)) ** 2))

    def degrees_of_freedom(self, solution: Solution) -> float:
        """The trace of the matrix that takes the signal to its fit."""
        system = _System(self, solution.alpha)
        gains = np.linalg.eigvalsh(system.gram(solution.amplitude > 0)).clip(0)
        return float(np.sum(gains / (gains + solution.alpha)))

    def descend(self, last_alpha: float, start: Solution | None = None) -> Iterator[Solution]:
        """Rough solutions down to `last_alpha`, by tens, so that each starts near its optimum."""
        solution = start
        while solution is None or solution.alpha > last_alpha:
            alpha = solution.alpha / 10 if solution else self.largest_gain / 100
            solution = self.solve(
                alpha if alpha > 1.5 * last_alpha else last_alpha, solution, _ROUGH
            )
            yield solution

    def optimum(self, alpha: float) -> Solution:
        """The solution for α, found on a coarse grid for as long as that resolves the map."""
        alpha = max(alpha, _SMALLEST_ALPHA * self.largest_gain)
        start = None
        for rough in self.coarse().descend(alpha):
            field = self.first.right.T @ rough.dual @ self.second.right
            if start and np.sum(np.maximum(field, 0) ** 2) > 2 * np.sum(rough.amplitude**2):
                break
            start = rough
        *_, start = start, *self.descend(alpha, start)
        return self.solve(alpha, start)

    def solve(self, alpha: float, start: Solution | None, tolerance: float = 1e-9) -> Solution:
        """Newton's method, until the objective is within `tolerance` of its least, relatively."""
        system = _System(self, alpha, rough=tolerance >= _ROUGH)
        data = self._projected[system.pairs]
        dual = np.zeros(data.size) if start is None else start.dual[system.pairs]
        field = system.backward(dual)
        for _ in range(_MAX_STEPS):
            amplitude = np.maximum(field, 0)
            gradient = system.forward(amplitude) + alpha * dual - data
            # The duality gap of the original problem is exactly ‖∇φ‖², and α·sᵀc its optimum.
            if gradient @ gradient <= tolerance * alpha * (data @ dual):
                break
            step = system.newton_step(field >= 0, gradient)
            change = system.backward(step)
            linear, quadratic = float((alpha * dual - data) @ step), alpha * float(step @ step)
            length = _line_search(field, change, linear, quadratic)
            moved = field + length * change
            settled = length == 1 and np.array_equal(moved > 0, field > 0)
            dual, field = dual + length * step, moved
            if settled or length == 0:
                break
        else:
            raise InputError(f"α = {alpha:g} is too small for the solver to converge")
        full = np.zeros_like(self._projected)
        full[system.pairs] = dual
        return Solution(alpha, np.maximum(field, 0), full)


class _System:
    """The kernel A, cut to the pairs of singular vectors that matter at one α."""

    def __init__(self, problem: Problem, alpha: float, *, rough: bool = True) -> None:
        kept = problem._gains >= min((1e-2 if rough else _NEGLIGIBLE) * alpha, problem.largest_gain)
        i, j = self.pairs = np.nonzero(kept)
        self._alpha = alpha
        self._first = problem.first.right[: i.max() + 1]
        self._second = problem.second.right[: j.max() + 1]
        self._products_1, index_1 = _row_products(self._first)
        self._products_2, index_2 = _row_products(self._second)
        self._gather = index_1[i][:, i] * self._products_2.shape[1] + index_2[j][:, j]

    def forward(self, amplitude: Floats) -> Floats:
        image: Floats = (self._first @ amplitude @ self._second.T)[self.pairs]
        return image

    def backward(self, dual: Floats) -> Floats:
        core = np.zeros((len(self._first), len(self._second)))
        core[self.pairs] = dual
        return self._first.T @ core @ self._second

    def gram(self, active: np.ndarray) -> Floats:
        """A·diag(active)·Aᵀ as P₁ᵀ·active·P₂, where P holds the products of a factor's rows."""
        rows, columns = active.any(axis=1), active.any(axis=0)
        block = active[rows][:, columns].astype(np.float64)
        sums = self._products_1[rows].T @ block @ self._products_2[columns]
        gram: Floats = sums.take(self._gather)
        return gram

    def newton_step(self, active: np.ndarray, gradient: Floats) -> Floats:
        hessian = self.gram(active)
        diagonal = hessian.ravel()[:: len(hessian) + 1]
        # The relative term covers the rounding in the Gram matrix, which a tiny α would not.
        diagonal += self._alpha + 1e-14 * diagonal
        _, step, failed = lapack.dposv(hessian.T, -gradient, lower=True)
        return np.asarray(np.linalg.lstsq(hessian, -gradient)[0] if failed else step, np.float64)


def _line_search(field: Floats, change: Floats, linear: float, quadratic: float) -> float:
    """How far to go along a Newton step: nearly to the least of φ, and no further than 1."""
    live = (field > 0) | (field + change > 0)
    field, change = field[live], change[live]
    initial = linear + np.maximum(field, 0) @ change
    if initial >= 0:
        return 0.0
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(40):
        moved = field + length * change
        on = change * (moved > 0)
        slope = linear + length * quadratic + on @ moved
        if abs(slope) <= -0.02 * initial or (slope < 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length -= float(slope / (quadratic + on @ on))
        if not low < length < high:
            length = (low + high) / 2
    return float(length)


def _row_products(rows: Floats) -> tuple[Floats, Ints]:
    """Grid points × products of two rows, and the column in which each two stand."""
    a, b, index = _triangle(len(rows))
    return (rows[a] * rows[b]).T, index


@cache
def _triangle(size: int) -> tuple[Ints, Ints, Ints]:
    a, b = np.triu_indices(size)
    index = np.empty((size, size), np.intp)
    index[a, b] = index[b, a] = np.arange(a.size)
    return a, b, index


def _sketch(rows: int) -> Floats:
    return np.random.default_rng(0).standard_normal((rows, _SKETCH_SIZE))
