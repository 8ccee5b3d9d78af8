"""Whether a picture is a radiological image at all.

A model's own test of novelty lets photographs through: their gradients lie between those of X-rays and of
ultrasound. So a pack for such images holds a gate, which learned from other pictures too.
"""

from dataclasses import dataclass

import numpy as np

from vst_annotator.errors import NotAssessable, PackError
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.estimators import Estimator
from vst_annotator.memo import memoised
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import pack_file
from vst_annotator.packs.subject import Subject

GATE_FILE = "models/radiological.gate.npz"


@dataclass(frozen=True, eq=False)
class Gate:
    features: tuple[str, ...]
    form: Estimator  # Its first output is higher for a radiological image.
    least: float


def radiological(subject: Subject, most_coloured: float = 0.5) -> None:
    """`most_coloured` is a share of the pixels that are not dark: Doppler and fused images have a few."""
    image = subject.case.image
    if len(image.voxels) > 1:
        raise NotAssessable("The pack describes single images, and this is a volume.")
    if image.colour is not None and _coloured_share(image.colour[0]) > most_coloured:
        raise NotAssessable("This does not look like a radiological image: most of it is in colour.")
    gate = _gate(subject.pack)
    try:
        score = gate.form(np.array([[subject.features[name] for name in gate.features]]))[0, 0]
    except (ValueError, LookupError, TypeError) as error:
        raise PackError(f"{GATE_FILE} in {subject.pack.folder} is damaged. Copy the pack again.") from error
    if not score >= gate.least:
        raise NotAssessable("This does not look like a radiological image.")


@memoised
def _gate(pack: Pack) -> Gate:
    return read_npz(pack_file(pack.folder, GATE_FILE), Gate)


def _coloured_share(pixels: np.ndarray) -> float:
    step = max(pixels.shape) // 128 + 1
    sample = pixels[::step, ::step].astype(np.float32)
    brightest = sample.max(axis=-1)
    lit = brightest >= 0.15 * brightest.max()
    return float(np.mean(np.ptp(sample, axis=-1)[lit] > 0.15 * brightest[lit]))


RULES = (radiological,)
