"""pyradiomics' default 2D features for a table of pictures with masks: `TABLE OUTPUT.json`."""

import csv
import json
import logging
import sys
from pathlib import Path

import SimpleITK as sitk
from radiomics.featureextractor import RadiomicsFeatureExtractor

logging.disable(logging.WARNING)
extractor = RadiomicsFeatureExtractor(additionalInfo=False, force2D=True)
extractor.enableFeatureClassByName("shape2D")
table, output = map(Path, sys.argv[1:])
features = {}
with table.open(encoding="utf-8") as file:
    for line, row in enumerate(csv.DictReader(file), 2):
        image, mask = (
            sitk.ReadImage(table.parent / row[name], sitk.sitkFloat32) for name in ("image", "mask")
        )
        features[line] = extractor.execute(image, mask > 0)
output.write_text(json.dumps(features, default=float))
