"""Learners, calibration and evaluation. Fitted models are plain arrays."""
