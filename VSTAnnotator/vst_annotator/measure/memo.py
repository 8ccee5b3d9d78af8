"""The former place of `memoised`, until its callers have moved."""

from vst_annotator.memo import memoised

__all__ = ["memoised"]
