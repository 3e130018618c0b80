"""The counter's network, and its ONNX file."""

from collections.abc import Mapping
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torch.nn.utils import fuse_conv_bn_eval

from cellwarden.counting import maps
from cellwarden.learning.networks.network import export

_WIDTHS = (32, 48, 80, 128)
"""Multiples of 16, which is the block that onnxruntime's convolutions work in."""
_CONVOLUTIONS = (1, 1, 2, 2)


class _Layer(nn.Module):
    def __init__(self, before: int, after: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(before, after, size, stride, padding=1, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(after)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(self.norm(self.convolution(features)))


class UNet(nn.Module):
    """It halves the image at once and stays there, which saves three quarters of the work."""

    def __init__(self) -> None:
        super().__init__()
        entries = [_Layer(1, _WIDTHS[0], 4, 2)]
        entries += [_Layer(before, after, 3, 2) for before, after in pairwise(_WIDTHS)]
        self.down = nn.ModuleList(
            nn.Sequential(entry, *(_Layer(width, width) for _ in range(count)))
            for entry, width, count in zip(entries, _WIDTHS, _CONVOLUTIONS, strict=True)
        )
        rising = _WIDTHS[::-1]
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(rising))
        self.up = nn.ModuleList(_Layer(width, width) for width in rising[1:])
        self.head = nn.Conv2d(_WIDTHS[0], maps.CHANNELS, 1)
        assert self.head.bias is not None
        with torch.no_grad():
            self.head.bias[maps.HEAT], self.head.bias[maps.SIZE :] = -4, 2

    def forward(self, inputs: Tensor) -> Tensor:
        levels = [inputs]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(levels.pop() + interpolate(narrow(features), scale_factor=2))
        # In half precision, neighbours would tie for a peak.
        with torch.autocast(inputs.device.type, enabled=False):
            outputs: Tensor = self.head(features.float())
        return outputs

    def fold(self) -> UNet:
        """Merge each batch norm into its convolution, as the ONNX file has them."""
        for layer in self.eval().modules():
            if isinstance(layer, _Layer) and isinstance(layer.norm, nn.BatchNorm2d):
                layer.convolution = fuse_conv_bn_eval(layer.convolution, layer.norm)
                layer.norm = nn.Identity()
        return self

    def onnx(self, notes: Mapping[str, str] | None = None) -> bytes:
        return export(self.fold(), (1, 4 * maps.STEP, 6 * maps.STEP), any_size=True, notes=notes)

    @classmethod
    def from_onnx(cls, model: bytes) -> UNet:
        network = cls().fold()
        stored = {t.name: t for t in onnx.load_model_from_string(model).graph.initializer}
        weights = {name: onnx.numpy_helper.to_array(stored[name]) for name in network.state_dict()}
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return network
