"""What is particular to one organ or one kind of image. Importing an organ registers what it brings."""

# The first gives the default pack, roles and phrases.
from vst_annotator.organs import liver, lung, radiograph

__all__ = ["liver", "lung", "radiograph"]
