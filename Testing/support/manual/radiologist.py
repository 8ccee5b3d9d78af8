"""The files that the snippets of the radiologist's pages name."""

# For each page, the functions that write its files into a folder. Any other page gets `liver_files`.
FILES = {}

# Pages whose snippets do not run yet.
PENDING = {
    "follow-up.md",
    "reports.md",
    "lesion-outliner.md",
    "appearance.md",
    "couinaud.md",
    "slicer.md",
    "reading.md",
    "liver.md",
    "similar-lesions.md",
    "mix-ups.md",
    "automatic-liver.md",
}
