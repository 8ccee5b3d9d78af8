"""The search of a liver for lesions that are not outlined."""

from vst_annotator.organs.liver.similar.search import Candidate, find_similar

__all__ = ["Candidate", "find_similar"]
