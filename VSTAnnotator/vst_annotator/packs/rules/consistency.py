"""Keeping a model's answer from contradicting the rest of the report."""

from dataclasses import dataclass

from vst_annotator.measure.measurements import measure
from vst_annotator.packs.subject import Subject

# Long over short axis. A jagged outline inflates it, so lesions that look round often reach 1.3.
MOST_ROUND, LEAST_OVOID = 1.35, 1.1


@dataclass(frozen=True)
class Conflict:
    """Why a value cannot be stated, and the values that can take its place."""

    evidence: str
    instead: tuple[str, ...]


def size(subject: Subject, value: str) -> Conflict | None:
    """For a shape."""
    measured = measure(subject.features.patch)
    long_mm, short_mm = measured.long_axis_mm, measured.short_axis_mm
    if not long_mm or not short_mm:
        return None
    size = f"The outline measures {long_mm:.1f} × {short_mm:.1f} mm"
    if value == "round" and long_mm > MOST_ROUND * short_mm:
        return Conflict(f"{size}, clearly longer than wide.", ("ovoid",))
    if value == "ovoid" and long_mm < LEAST_OVOID * short_mm:
        return Conflict(f"{size}, about as wide as long.", ("round",))
    return None


def shape(subject: Subject, value: str) -> Conflict | None:
    """For a margin's contour."""
    if value == "smooth" and "shape" in subject.pack.terms:
        proposed = subject.proposal("shape")
        if proposed.value == "irregular":
            return Conflict(f"The shape is irregular. {proposed.evidence}", ("lobulated", "irregular"))
    return None


RULES = (size, shape)
