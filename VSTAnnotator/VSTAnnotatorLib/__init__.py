"""All that knows Slicer. Only its subpackages import the engine, and so need the requirements."""
