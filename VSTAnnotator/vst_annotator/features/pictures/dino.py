"""What DINOv2-small, a transformer trained on photographs without labels, makes of a picture."""

from functools import cache
from typing import Any

import numpy as np

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.picture import exposed_field, resized
from vst_annotator.features.pictures.pretrained import Pretrained, deep
from vst_annotator.measure.patch import Patch

NETWORK = Pretrained(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    packages=("torch",),
)
SIZE, WIDTH = 224, 384
_MEAN, _SD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
# Each part's meaning, and a divisor that gives them like variances over radiographs.
_PARTS = {
    "class": ("class token", 25),
    "mean": ("mean over the patches", 17),
    "maximum": ("maximum over the patches", 23),
    "upper": ("mean over the upper half, two layers earlier", 27),
    "lower": ("mean over the lower half, two layers earlier", 27),
}


def compute(patch: Patch) -> Values:
    torch, network = deep("torch"), shared_network()
    picture = resized(exposed_field(patch), SIZE, SIZE)
    views = normalised(np.stack([picture, picture[:, ::-1]]))
    with torch.inference_mode():
        found = network(torch.from_numpy(views), output_hidden_states=True)
        last, earlier = found.last_hidden_state, network.layernorm(found.hidden_states[-3])
        upper, lower = (half.mean(1) for half in earlier[:, 1:].chunk(2, 1))
        parts = (last[:, 0], last[:, 1:].mean(1), last[:, 1:].amax(1), upper, lower)
        scaled = [part.mean(0) / divisor for part, (_, divisor) in zip(parts, _PARTS.values(), strict=True)]
    return in_order(FAMILY.features, torch.cat(scaled).tolist())


def normalised(pictures: np.ndarray) -> np.ndarray:
    """Grey pictures from 0 to 1, as the colour input that the network was trained on."""
    return (pictures[:, None] - _MEAN) / _SD


@cache
def shared_network() -> Any:
    return deep("transformers").Dinov2Model.from_pretrained(NETWORK.folder(), use_safetensors=True).eval()


FAMILY = Family(
    "dino",
    "DINOv2-small on the exposed field, averaged with its mirror image. Needs the extra `deep`.",
    tuple(
        feature
        for name, (meaning, _) in _PARTS.items()
        for feature in series(name, f"Activation {{}} of DINOv2's {meaning}", WIDTH)
    ),
    compute,
    NETWORK.prepare,
)
