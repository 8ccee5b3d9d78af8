"""Keeping a model's answer from contradicting the rest of the report."""

from dataclasses import dataclass

from vst_annotator.measure.axes import rules_out
from vst_annotator.measure.measurements import measure
from vst_annotator.packs.subject import Subject


@dataclass(frozen=True)
class Conflict:
    """Why a value cannot be stated, and the values that can take its place."""

    evidence: str
    instead: tuple[str, ...]


def size(subject: Subject, value: str) -> Conflict | None:
    """For a shape."""
    measured = measure(subject.features.patch)
    long_mm, short_mm = measured.long_axis_mm, measured.short_axis_mm
    if not (long_mm and short_mm and rules_out(value, long_mm, short_mm)):
        return None
    size = f"The outline measures {long_mm:.1f} × {short_mm:.1f} mm"
    if value == "round":
        return Conflict(f"{size}, clearly longer than wide.", ("ovoid",))
    return Conflict(f"{size}, about as wide as long.", ("round",))


def shape(subject: Subject, value: str) -> Conflict | None:
    """For a margin's contour."""
    if value == "smooth" and "shape" in subject.pack.terms:
        proposed = subject.proposal("shape")
        if proposed.value == "irregular":
            return Conflict(f"The shape is irregular. {proposed.evidence}", ("lobulated", "irregular"))
    return None


RULES = (size, shape)
