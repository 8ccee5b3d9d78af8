"""The demo phantom, and simulated lesions whose terms are known by construction."""
