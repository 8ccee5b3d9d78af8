"""The reader's side of a report: deciding, reviewing outlines, signing and teaching."""
