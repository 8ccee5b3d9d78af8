"""Features of whole radiographs and of structures in biopsies."""
