"""What is particular to one organ or one kind of image."""
