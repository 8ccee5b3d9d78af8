"""Asking the liver pack about phantoms. Shapes, spacings and offsets are (slice, row, column)."""

from functools import cache

import numpy as np
from scipy import ndimage

from support.phantoms import case_of, ellipsoid
from vst_annotator.case.case import Phase
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.subject import Subject

liver_pack = cache(lambda: load_pack("liver-ct"))


def asking(case):
    """A function from a term to its proposal, for the case's first lesion or the case itself."""
    subject = Subject(case, liver_pack())
    return (subject.of(case.lesions[0]) if case.lesions else subject).proposal


class Scene:
    """An ellipsoid of liver in fat, to be painted on and then scanned."""

    def __init__(self, spacing=(2, 1, 1), liver_mm=(40, 45, 55), liver_hu=110, margin_mm=10):
        self.spacing = spacing
        self.shape = tuple(
            int(2 * (r + margin_mm) / step) | 1 for r, step in zip(liver_mm, spacing, strict=True)
        )
        self.z, self.y, self.x = np.broadcast_arrays(
            *(
                (axis - axis.mean()) * step
                for axis, step in zip(np.ogrid[tuple(map(slice, self.shape))], spacing, strict=True)
            )
        )
        self.liver = self.ball(liver_mm)
        self.hu = np.where(self.liver, liver_hu, -100.0)

    def ball(self, radii_mm, at=(0, 0, 0), hu=None):
        return self.paint(ellipsoid(self.shape, self.spacing, radii_mm, at), hu)

    def tube(self, radius_mm, through=(0, 0, 0), along=(1, 0, 0), hu=None):
        offsets = np.stack([self.z, self.y, self.x], axis=-1) - through
        across = np.cross(offsets, np.divide(along, np.linalg.norm(along)))
        return self.paint(np.linalg.norm(across, axis=-1) <= radius_mm, hu)

    def paint(self, mask, hu):
        if hu is not None:
            self.hu[mask] = hu
        return mask

    def scan(self, noise_hu=10, seed=0):
        blurred = ndimage.gaussian_filter(self.hu, 0.6 / np.array(self.spacing))
        return (
            (blurred + np.random.default_rng(seed).normal(0, noise_hu, self.shape)).round().astype(np.int16)
        )

    def case(self, *lesions, noise_hu=10, clip=(None, None), **fields):
        fields = {"liver": self.liver, "phase": Phase.PORTAL} | fields
        return case_of(np.clip(self.scan(noise_hu), *clip), *lesions, spacing=self.spacing, **fields)

    def ask(self, *lesions, **fields):
        return asking(self.case(*lesions, **fields))
