"""Simulated liver lesions in real livers, whose terms are known by construction."""
