"""The product's name and its release number, which the build reads from here."""

PRODUCT = "VSTAnnotator"
__version__ = "0.2.0"
