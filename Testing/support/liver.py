"""Asking the liver pack about phantoms. Shapes, spacings and offsets are (slice, row, column)."""

from functools import cache

import numpy as np
from scipy import ndimage

from support.phantoms import case_of, ellipsoid
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.subject import Subject

liver_pack = cache(lambda: load_pack("liver-ct"))


def asking(case):
    """A function from a term to its proposal, for the case's first lesion or the case itself."""
    subject = Subject(case, liver_pack())
    return (subject.of(case.lesions[0]) if case.lesions else subject).proposal


class Scene:
    """An ellipsoid of liver in fat, to be painted on and then scanned."""

    blur_mm, noise_hu = 0.6, 10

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

    def block(self, size_mm, at=(0, 0, 0), hu=None):
        """A cuboid, of exactly that size if it is a whole number of voxels."""
        sides = zip((self.z, self.y, self.x), np.broadcast_to(size_mm, 3), at, strict=True)
        within = [np.abs(axis - middle + 1e-3) < size / 2 for axis, size, middle in sides]
        return self.paint(within[0] & within[1] & within[2], hu)

    def tube(self, radius_mm, through=(0, 0, 0), along=(1, 0, 0), hu=None):
        offsets = np.stack([self.z, self.y, self.x], axis=-1) - through
        across = np.cross(offsets, np.divide(along, np.linalg.norm(along)))
        return self.paint(np.linalg.norm(across, axis=-1) <= radius_mm, hu)

    def paint(self, mask, hu):
        if hu is not None:
            self.hu[mask] = hu
        return mask

    def scan(self, noise_hu=None, seed=0):
        noise_hu = self.noise_hu if noise_hu is None else noise_hu
        blurred = ndimage.gaussian_filter(self.hu, self.blur_mm / np.array(self.spacing))
        return (
            (blurred + np.random.default_rng(seed).normal(0, noise_hu, self.shape)).round().astype(np.int16)
        )

    def case(self, *lesions, noise_hu=None, clip=(None, None), **fields):
        fields = {"liver": self.liver, "phase": Phase.PORTAL} | fields
        return case_of(np.clip(self.scan(noise_hu), *clip), *lesions, spacing=self.spacing, **fields)

    def ask(self, *lesions, **fields):
        return asking(self.case(*lesions, **fields))


class SharpScene(Scene):
    """Small, unblurred and nearly free of noise, so that a phantom can stand close to a threshold."""

    blur_mm, noise_hu = 0, 1

    def __init__(self, spacing=(2, 1, 1), liver_mm=(28, 34, 38), liver_hu=110, margin_mm=6):
        super().__init__(spacing, liver_mm, liver_hu, margin_mm)


def check(proposal, expected):
    """The proposal has that value or, if `expected` starts with "no answer: ", a reason with those words."""
    if expected.startswith("no answer: "):
        assert not proposal.values, proposal.evidence
        assert expected.removeprefix("no answer: ") in proposal.reason
    else:
        assert proposal.value == expected, proposal.evidence or proposal.reason


def outlined(**masks):
    """Masks by role, as a case's anatomy."""
    return {role: Region.of(mask) for role, mask in masks.items()}
