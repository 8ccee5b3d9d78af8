"""The files that the snippets of the researcher's pages name."""

# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {}

# Pages whose snippets do not run yet.
PENDING = {
    "training.md",
    "tables.md",
    "cohorts.md",
    "reader-studies.md",
    "outlines.md",
    "pyradiomics.md",
    "radiographs.md",
    "own-labels.md",
    "learners.md",
    "features.md",
}
