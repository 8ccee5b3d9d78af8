"""The reader's side of a report: deciding, reviewing outlines, signing and teaching. It knows no user interface."""
