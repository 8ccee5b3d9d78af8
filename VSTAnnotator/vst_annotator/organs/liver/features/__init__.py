"""The names that callers have yet to move off."""
