"""Runs ONNX files."""

from __future__ import annotations

import numpy as np
import onnxruntime

from cellwarden.arrays import Numbers


class Session:
    """One ONNX file with the input `inputs`, on one thread: work is spread over processes."""

    def __init__(self, onnx: bytes, *, optimise: bool = True) -> None:
        """Optimising a small graph takes longer than running it a hundred times."""
        options = onnxruntime.SessionOptions()
        if not optimise:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def run(self, output: str, inputs: Numbers) -> Numbers:
        (values,) = self._session.run([output], {"inputs": inputs.astype(np.float32, copy=False)})
        return np.asarray(values, np.float64)


def log_softmax(logits: Numbers) -> Numbers:
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs: Numbers = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs
