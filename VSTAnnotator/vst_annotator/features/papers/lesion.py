"""The lesion's intensity moments, solidity and convexity."""

from vst_annotator.features.family import Family
from vst_annotator.features.papers.descriptors import SUMMARY

FAMILY = Family(
    "lesion", "The lesion's intensity moments, solidity and convexity.", SUMMARY.features, SUMMARY.of_lesion
)
