"""What DINOv2-small makes of a lesion: its patch tokens, pooled over the lesion and over its edge."""

import numpy as np

from vst_annotator.features.family import Family, Values, in_order, series
from vst_annotator.features.pictures.dino import NETWORK, SIZE, WIDTH, normalised, shared_network
from vst_annotator.features.pictures.picture import resized, stretched
from vst_annotator.features.pictures.pretrained import deep
from vst_annotator.measure.patch import Patch

_TOKENS = SIZE // 14  # Along each side.
_MARGIN = 0.25  # Around the lesion, as a share of its longer side.
_PARTS = ("inside", "edge")


def compute(patch: Patch) -> Values:
    torch = deep("torch")
    picture, mask = _close_up(patch)
    covered = resized(mask, _TOKENS, _TOKENS).clip(0, 1).ravel()  # The share of each token in the lesion.
    weights = np.stack([covered, covered * (1 - covered)]) + 1e-6
    with torch.inference_mode():
        tokens = (
            shared_network()(torch.from_numpy(normalised(picture[None]))).last_hidden_state[0, 1:].numpy()
        )
    pooled = weights @ tokens / weights.sum(axis=1, keepdims=True)
    return in_order(FAMILY.features, pooled.ravel().tolist())


def _close_up(patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """The largest slice around the lesion, from 0 to 1 and of the network's size, and the lesion in it."""
    extent_mm = np.multiply(patch.lesion.region.voxels.shape, patch.spacing_mm)[1:]
    margins_mm = ((1 + 2 * _MARGIN) * extent_mm.max() - extent_mm) / 2  # These make it square.
    window = patch.window((0, *margins_mm))
    index = patch.largest_slice - window.start[0]
    return resized(stretched(window.image[index]), SIZE, SIZE), window.mask[index].astype(np.float32)


FAMILY = Family(
    "dinolesion",
    "DINOv2-small on the largest slice, pooled over the lesion and its edge. Needs the extra `deep`.",
    tuple(
        feature
        for part in _PARTS
        for feature in series(part, f"Activation {{}} of DINOv2, over the lesion's {part}", WIDTH)
    ),
    compute,
    NETWORK.prepare,
)
