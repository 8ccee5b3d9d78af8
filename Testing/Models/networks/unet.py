"""The engine's U-Net in PyTorch, with the batch normalisation that is folded into its weights afterwards."""

from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from vst_annotator.learning.unet import LEVELS


class Block(nn.Module):
    """Convolution and batch normalisation. The kernel is kept as a matrix, which the Muon optimiser needs."""

    def __init__(self, dimensions: int, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.shape, self.stride = (outputs, *[size] * dimensions, inputs), stride
        matrix = torch.empty(outputs, size**dimensions * inputs)
        self.matrix = nn.Parameter(nn.init.kaiming_uniform_(matrix, a=2))
        self.convolve = {2: functional.conv2d, 3: functional.conv3d}[dimensions]
        self.norm = {2: nn.BatchNorm2d, 3: nn.BatchNorm3d}[dimensions](outputs, momentum=0.03)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        kernel = self.matrix.view(self.shape).movedim(-1, 1)
        padding = 1 if self.shape[1] == 3 else 0
        # In bfloat16, PyTorch 2.13 gets the gradient wrong if an image is thinner than the kernel.
        if min(images.shape[2:]) < 3:
            with torch.autocast("cpu", enabled=False):
                return self.norm(self.convolve(images.float(), kernel, stride=self.stride, padding=padding))
        return self.norm(self.convolve(images, kernel, stride=self.stride, padding=padding))

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The kernel (*size, channels, output channels) and bias that do the same without normalisation."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        kernel = self.matrix.view(self.shape).movedim(0, -1)
        return kernel * gain, self.norm.bias - gain * self.norm.running_mean


class UNet(nn.Module):
    """Takes cells as (batch, channels, *space), and returns a score for each voxel of a cell."""

    def __init__(
        self, channels: int = 8, widths: tuple[int, ...] = (16, 32, 48, 64), dimensions: int = 3
    ) -> None:
        super().__init__()
        block = partial(Block, dimensions)
        blocks = {"encode0": block(channels, widths[0])}
        for level in range(1, LEVELS):
            finer, width = widths[level - 1], widths[level]
            blocks[f"down{level}"] = block(finer, width, size=2, stride=2)
            blocks[f"encode{level}"] = block(width, width)
            blocks[f"up{level}"] = block(width, finer, size=1)
            blocks[f"decode{level - 1}"] = block(finer, finer)
        blocks["bottom"] = block(widths[-1], widths[-1])
        blocks["refine"] = block(widths[0], widths[0])
        self.blocks = nn.ModuleDict(blocks)
        self.head = {2: nn.Conv2d, 3: nn.Conv3d}[dimensions](widths[0], 2**dimensions, 1)

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        blocks = self.blocks
        encoded = [blocks["encode0"](cells).relu()]
        for level in range(1, LEVELS):
            halved = blocks[f"down{level}"](encoded[-1]).relu()
            encoded.append(blocks[f"encode{level}"](halved).relu())
        values = blocks["bottom"](encoded[-1]).relu()
        for level in range(LEVELS - 1, 0, -1):
            doubled = functional.interpolate(blocks[f"up{level}"](values), scale_factor=2)
            values = blocks[f"decode{level - 1}"]((doubled + encoded[level - 1]).relu()).relu()
        return self.head(blocks["refine"](values).relu())

    def weights(self) -> dict[str, np.ndarray]:
        """As the engine's network takes them, in half precision."""
        layers = {name: block.folded() for name, block in self.blocks.items()}
        layers["head"] = self.head.weight.movedim((1, 0), (-2, -1)), self.head.bias
        return {
            f"{name}.{part}": values.detach().half().numpy()
            for name, layer in layers.items()
            for part, values in zip(("kernel", "bias"), layer, strict=True)
        }
