"""Reading DICOM images, segmentations and structure sets."""
