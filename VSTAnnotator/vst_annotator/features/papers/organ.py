"""The organ's intensity moments, solidity and convexity."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import SUMMARY

FAMILY = Family(
    "organ",
    "The organ's intensity moments, solidity and convexity.",
    SUMMARY.organ_features,
    SUMMARY.of_organ,
)
