"""The files that the snippets of the integrator's and the contributor's pages name."""

# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {}

# Pages whose snippets do not run yet.
PENDING = {"packs.md", "privacy.md", "speed.md", "dicom.md", "inputs.md", "rdf.md", "search.md"}
