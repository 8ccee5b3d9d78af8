"""The Report, how it is made, and one file per format."""
