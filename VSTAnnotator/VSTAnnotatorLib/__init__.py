"""All that knows Slicer. `Panel` and `Scene` import the engine, and so need the requirements."""

REPORT_KEY = "VSTAnnotator.Report"  # The attribute that marks a text node as a report: its ID and version.
