"""The demo phantom, and the drawing of its abdomen and lesions."""
