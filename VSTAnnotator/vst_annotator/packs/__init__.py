"""Packs: a vocabulary, one predictor per term, and a model card. Data, never code."""
