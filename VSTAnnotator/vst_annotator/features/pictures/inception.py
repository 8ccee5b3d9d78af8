"""Inception-v3's last pooling layer, with weights trained on ImageNet.

The architecture is written out because the libraries that hold it need torchvision, whose wheels are tied to
one build of PyTorch. Layers have torchvision's names.
"""

from functools import cache

import numpy as np

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.picture import resized, whole_picture
from vst_annotator.features.pictures.pretrained import WEIGHTS, Pretrained, deep
from vst_annotator.learning.layers import concatenate, convolution, max_pooling, mean, mean_pooling, relu
from vst_annotator.learning.network import Network, Weights
from vst_annotator.measure.patch import Patch

NETWORK = Pretrained(
    "timm/inception_v3.tv_in1k",
    "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    packages=("safetensors",),
)
SIZE = 299
_POOL = (3, 3)
# Each block's branches of convolutions. Those of 6a and 7a end by halving the picture.
_BLOCKS = {
    **dict.fromkeys(("5b", "5c", "5d"), ("1x1", "5x5", "3x3dbl")),
    "6a": ("3x3", "3x3dbl"),
    **dict.fromkeys(("6b", "6c", "6d", "6e"), ("1x1", "7x7", "7x7dbl")),
    "7a": ("3x3", "7x7x3"),
    **dict.fromkeys(("7b", "7c"), ("1x1", "3x3", "3x3dbl")),
}


def compute(patch: Patch) -> Values:
    grey = resized(whole_picture(patch), SIZE, SIZE) * 2 - 1
    rgb = grey[None, :, :, None].repeat(3, axis=3)
    return in_order(FAMILY.features, activations(rgb)[0].tolist())


def activations(pictures: np.ndarray) -> np.ndarray:
    """From (pictures, rows, columns, RGB) between -1 and 1, to (pictures, 2048)."""
    (pooled,) = _architecture().run(_weights() | {"pictures": pictures})
    return pooled[:, 0, 0]


@cache
def _architecture() -> Network:
    network = Network()
    x = _add_convolution(network, "Conv2d_1a_3x3", "pictures", stride=2, padded=False)
    x = _add_convolution(network, "Conv2d_2a_3x3", x, padded=False)
    x = _add_convolution(network, "Conv2d_2b_3x3", x)
    x = network.add(max_pooling, x, size=_POOL, stride=2)
    x = _add_convolution(network, "Conv2d_3b_1x1", x)
    x = _add_convolution(network, "Conv2d_4a_3x3", x, padded=False)
    x = network.add(max_pooling, x, size=_POOL, stride=2)
    for block, branch_names in _BLOCKS.items():
        prefix, halves = f"Mixed_{block}.branch", block.endswith("a")
        branches = [_add_branch(network, prefix + name, x, halves) for name in branch_names]
        if halves:
            pooled = network.add(max_pooling, x, size=_POOL, stride=2)
        else:
            pooled = _add_convolution(network, f"{prefix}_pool", network.add(mean_pooling, x, size=_POOL))
        x = network.add(concatenate, *branches, pooled)
    network.outputs = [network.add(mean, x, axis=(1, 2))]
    return network


def _add_branch(network: Network, branch: str, x: str, halves: bool) -> str:
    """Its convolutions are named BRANCH, or BRANCH_1, _2, ...; a last pair, _2a and _2b, runs in parallel."""
    layers = [name.removesuffix(".kernel") for name in sorted(_weights()) if name.endswith(".kernel")]
    own = [name for name in layers if branch in (name, name.rpartition("_")[0])]
    parallel = [name for name in own if name.endswith(("a", "b"))]
    for name in own[: len(own) - len(parallel)]:
        if halves and name == own[-1]:
            x = _add_convolution(network, name, x, stride=2, padded=False)
        else:
            x = _add_convolution(network, name, x)
    if not parallel:
        return x
    return network.add(concatenate, *(_add_convolution(network, name, x) for name in parallel))


def _add_convolution(network: Network, name: str, x: str, **options: int) -> str:
    return network.add(relu, network.add(convolution, f"{name}.kernel", f"{name}.bias", x, **options))


@cache
def _weights() -> Weights:
    """Each convolution's kernel and bias, with its batch normalisation folded in."""
    stored = deep("safetensors.numpy").load_file(NETWORK.folder() / WEIGHTS)
    weights = {}
    for name in (key.removesuffix(".conv.weight") for key in stored if key.endswith(".conv.weight")):
        scale = stored[f"{name}.bn.weight"] / np.sqrt(stored[f"{name}.bn.running_var"] + 1e-3)
        channels_last = stored[f"{name}.conv.weight"].transpose(2, 3, 1, 0)
        weights[f"{name}.kernel"] = np.ascontiguousarray(channels_last * scale)
        weights[f"{name}.bias"] = stored[f"{name}.bn.bias"] - scale * stored[f"{name}.bn.running_mean"]
    return weights


FAMILY = Family(
    "inception",
    "The last pooling layer of Inception-v3 on the whole picture. Needs the extra `deep`.",
    series("unit", "Activation {} of Inception-v3", 2048),
    compute,
    NETWORK.prepare,
)
