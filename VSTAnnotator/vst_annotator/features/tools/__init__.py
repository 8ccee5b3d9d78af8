"""The arithmetic that several feature families share."""
