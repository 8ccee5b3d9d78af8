"""Inception-v3's last pooling layer, with weights trained on ImageNet.

The layers are written out because the libraries that hold them need torchvision, whose wheels are tied to one
build of PyTorch.
"""

from functools import cache
from typing import Any

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.picture import resized, whole_picture
from vst_annotator.features.pictures.pretrained import WEIGHTS, Pretrained, deep
from vst_annotator.measure.patch import Patch

NETWORK = Pretrained(
    "timm/inception_v3.tv_in1k", "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb"
)
SIZE = 299
# Each block's branches of convolutions. Those of 6a and 7a end by halving the picture.
_BLOCKS = {
    **dict.fromkeys(("5b", "5c", "5d"), ("1x1", "5x5", "3x3dbl")),
    "6a": ("3x3", "3x3dbl"),
    **dict.fromkeys(("6b", "6c", "6d", "6e"), ("1x1", "7x7", "7x7dbl")),
    "7a": ("3x3", "7x7x3"),
    **dict.fromkeys(("7b", "7c"), ("1x1", "3x3", "3x3dbl")),
}


def compute(patch: Patch) -> Values:
    torch = deep("torch")
    picture = torch.from_numpy(resized(whole_picture(patch), SIZE, SIZE) * 2 - 1)
    return in_order(FAMILY.features, activations(picture.expand(1, 3, SIZE, SIZE))[0].tolist())


def activations(pictures: Any) -> Any:
    """From (pictures, RGB, rows, columns) between -1 and 1, to (pictures, 2048)."""
    torch, layers = deep("torch"), deep("torch.nn.functional")
    x = _convolve("Conv2d_2a_3x3", _convolve("Conv2d_1a_3x3", pictures, 2), padding="valid")
    x = layers.max_pool2d(_convolve("Conv2d_2b_3x3", x), 3, 2)
    x = layers.max_pool2d(_convolve("Conv2d_4a_3x3", _convolve("Conv2d_3b_1x1", x), padding="valid"), 3, 2)
    for block, branches in _BLOCKS.items():
        prefix, halving = f"Mixed_{block}.branch", block.endswith("a")
        pooled = (
            layers.max_pool2d(x, 3, 2)
            if halving
            else _convolve(f"{prefix}_pool", layers.avg_pool2d(x, 3, 1, 1))
        )
        x = torch.cat([*(_branch(prefix + name, x, halving) for name in branches), pooled], 1)
    return x.mean((2, 3))


def _branch(prefix: str, x: Any, halving: bool) -> Any:
    names = sorted(name for name in _layers() if prefix in (name, name.rpartition("_")[0]))
    forks = [name for name in names if name.endswith(("a", "b"))]
    for name in names[: len(names) - len(forks)]:
        x = _convolve(name, x, 2 if halving and name == names[-1] else 1)
    return deep("torch").cat([_convolve(name, x) for name in forks], 1) if forks else x


def _convolve(name: str, x: Any, stride: int = 1, padding: str = "same") -> Any:
    return deep("torch").conv2d(x, *_layers()[name], stride, padding if stride == 1 else "valid").relu_()


@cache
def _layers() -> dict[str, tuple[Any, Any]]:
    """Each convolution's weights and bias, with its batch normalisation folded in."""
    stored = deep("safetensors.torch").load_file(NETWORK.folder() / WEIGHTS)
    layers = {}
    for name in (key.removesuffix(".conv.weight") for key in stored if key.endswith(".conv.weight")):
        scale = stored[f"{name}.bn.weight"] / (stored[f"{name}.bn.running_var"] + 1e-3).sqrt()
        bias = stored[f"{name}.bn.bias"] - scale * stored[f"{name}.bn.running_mean"]
        layers[name] = stored[f"{name}.conv.weight"] * scale[:, None, None, None], bias
    return layers


FAMILY = Family(
    "inception",
    "The last pooling layer of Inception-v3 on the whole picture. Needs the extra `deep`.",
    series("unit", "Activation {} of Inception-v3", 2048),
    compute,
    NETWORK.prepare,
)
