"""The document that a clinician reads. Text, page, PDF and the SR's narrative are all written from it."""
