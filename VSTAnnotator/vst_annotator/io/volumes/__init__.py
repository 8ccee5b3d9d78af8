"""Images in NRRD, NIfTI, MetaImage and picture files."""
