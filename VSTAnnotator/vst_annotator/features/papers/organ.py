"""The liver's intensity moments, solidity and convexity."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import SUMMARY

FAMILY = Family(
    "organ",
    "The liver's intensity moments, solidity and convexity.",
    SUMMARY.liver_features,
    SUMMARY.of_liver,
)
