"""All that knows Slicer. Importing it needs nothing that Slicer lacks; its subpackages need the requirements."""
