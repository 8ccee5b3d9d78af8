"""Whether a picture is a radiological image at all.

A model's own test of novelty lets photographs through: their gradients lie between those of X-rays and of
ultrasound. So a pack for such images holds a gate, which learned from other pictures too.

Ultrasound that fills the frame looks like noise to that gate. It has one of its own, since a single gate that
is wide enough for both admits twice as many photographs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from vst_annotator.errors import NotAssessable, PackError
from vst_annotator.learning.arrays import read_npz
from vst_annotator.learning.estimators import Estimator
from vst_annotator.memo import memoised
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import pack_file
from vst_annotator.packs.subject import Subject

GATE_FILE = "models/radiological.gate.npz"
CLOSE_UP_GATE_FILE = "models/close_up.gate.npz"


@dataclass(frozen=True, eq=False)
class Gate:
    features: tuple[str, ...]
    form: Estimator  # Its first output is higher for what it admits.
    least: float


def radiological(subject: Subject, most_coloured: float = 0.5, close_ups: bool = False) -> None:
    """`most_coloured` is a share of the pixels that are not dark: Doppler and fused images have a few.

    `close_ups` also admits ultrasound that fills the frame.
    """
    image = subject.case.image
    if len(image.voxels) > 1:
        raise NotAssessable("The pack describes single images, and this is a volume.")
    if image.colour is not None and _coloured_share(image.colour[0]) > most_coloured:
        raise NotAssessable("This does not look like a radiological image: most of it is in colour.")
    if not (_admits(subject, GATE_FILE) or (close_ups and _admits(subject, CLOSE_UP_GATE_FILE))):
        raise NotAssessable("This does not look like a radiological image.")


def overview(subject: Subject) -> None:
    """For terms that are told from the layout of a whole image."""
    if _admits(subject, CLOSE_UP_GATE_FILE):
        raise NotAssessable("This is a close-up of ultrasound, which shows too little to tell.")


def _admits(subject: Subject, file: str) -> bool:
    gate = _gates(subject.pack)(file)
    try:
        score = gate.form(np.array([[subject.features[name] for name in gate.features]]))[0, 0]
    except (ValueError, LookupError, TypeError) as error:
        raise PackError(f"{file} in {subject.pack.folder} is damaged. Copy the pack again.") from error
    return bool(score >= gate.least)


@memoised
def _gates(pack: Pack) -> Callable[[str], Gate]:
    """Each is read when it is first needed, as a pack need not have both."""
    folder = pack.folder
    return cache(lambda file: read_npz(pack_file(folder, file), Gate))


def _coloured_share(pixels: np.ndarray) -> float:
    step = max(pixels.shape) // 128 + 1
    sample = pixels[::step, ::step].astype(np.float32)
    brightest = sample.max(axis=-1)
    lit = brightest >= 0.15 * brightest.max()
    return float(np.mean(np.ptp(sample, axis=-1)[lit] > 0.15 * brightest[lit]))


RULES = (radiological, overview)
