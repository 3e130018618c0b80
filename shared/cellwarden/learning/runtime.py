"""Runs ONNX files."""

import numpy as np
import onnxruntime
from numpy.typing import DTypeLike

from cellwarden.arrays import Numbers


class Session:
    """One ONNX file with the input `inputs`. Several threads may call it at once."""

    def __init__(self, onnx: bytes, *, optimise: bool = True, threads: int = 1) -> None:
        """Optimising a small graph takes longer than running it a hundred times."""
        options = onnxruntime.SessionOptions()
        if not optimise:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin, and take the cores from the work between two runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    @property
    def notes(self) -> dict[str, str]:
        """The file's metadata."""
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, output: str, inputs: Numbers, dtype: DTypeLike = np.float64) -> Numbers:
        (values,) = self._session.run([output], {"inputs": inputs.astype(np.float32, copy=False)})
        return np.asarray(values, dtype)


def log_softmax(logits: Numbers) -> Numbers:
    shifted = logits - logits.max(axis=1, keepdims=True)
    logs: Numbers = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs
