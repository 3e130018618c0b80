"""A support vector machine with a Gaussian kernel, as JSON."""

import json
from dataclasses import dataclass

import numpy as np

from cellwarden.arrays import Numbers
from cellwarden.errors import InputError

_BATCH = 2048


@dataclass(frozen=True)
class Svm:
    """f(x) = bias + Σ weight · exp(-|scale · x - vector|²), so `scale` includes √γ."""

    scale: Numbers
    vectors: Numbers
    weights: Numbers
    bias: float

    def kernel(self, features: Numbers) -> Numbers:
        points = (features * self.scale).astype(np.float32)
        exponents = points @ (2 * self.vectors.T)
        exponents -= np.square(points).sum(axis=1)[:, None]
        exponents -= np.square(self.vectors).sum(axis=1)
        # Denormal numbers would slow the sum a hundredfold.
        return np.asarray(np.exp(exponents.clip(-40, out=exponents), out=exponents))

    def margins(self, features: Numbers) -> Numbers:
        """Positive for what it detects."""
        batches = np.array_split(features, len(features) // _BATCH + 1)
        return np.concatenate([self.kernel(batch) @ self.weights + self.bias for batch in batches])

    def json(self) -> bytes:
        arrays = {
            name: np.round(np.asarray(v, float), 5).tolist() for name, v in vars(self).items()
        }
        return json.dumps({"format_version": 1, **arrays}, separators=(",", ":")).encode() + b"\n"

    @classmethod
    def read(cls, content: bytes, features: int) -> Svm:
        try:
            stored = json.loads(content)
            if stored["format_version"] != 1:
                raise ValueError
            weights = np.array(stored["weights"], np.float32).ravel()
            vectors = np.array(stored["vectors"], np.float32).reshape(len(weights), features)
            scale = np.array(stored["scale"], np.float32).reshape(features)
            return cls(scale, vectors, weights, float(stored["bias"]))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError("a detector is damaged, or from another Cellwarden") from error
