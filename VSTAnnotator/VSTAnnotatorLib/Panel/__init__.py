"""The reading panel. It shows what the engine and the scene hold, and decides nothing itself."""
