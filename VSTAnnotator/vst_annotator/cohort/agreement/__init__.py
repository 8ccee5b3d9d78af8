"""Agreement among readers, and with the model."""
