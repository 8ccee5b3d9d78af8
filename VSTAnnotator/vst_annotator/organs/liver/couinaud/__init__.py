"""Couinaud segments, from the user's masks or from the shape of the liver."""

from vst_annotator.organs.liver.couinaud.model import couinaud_card
from vst_annotator.organs.liver.couinaud.segments import (
    SEGMENT_NAMES,
    LiverSegments,
    estimate_segments,
    liver_segments,
)

__all__ = ["SEGMENT_NAMES", "LiverSegments", "couinaud_card", "estimate_segments", "liver_segments"]
