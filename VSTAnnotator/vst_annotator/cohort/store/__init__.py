"""The cohort store: indexing reports, and searching them."""
