"""The Report as DICOM: a TID 1500 structured report, and beside it a SEG of its lesions."""
