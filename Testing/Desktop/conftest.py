collect_ignore = ["inside"]  # Those run within Slicer, started by test_in_slicer.py.
