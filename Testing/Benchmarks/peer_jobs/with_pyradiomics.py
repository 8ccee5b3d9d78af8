"""pyradiomics: `warm`, `features IMAGE LABELS OUTPUT` (three classes) or `defaults IMAGE LABELS OUTPUT`.

The files are read once, and each lesion is cropped before the extractor sees it, which is its quickest use.
"""

import json
import logging
import sys
from pathlib import Path

import SimpleITK as sitk
import warm
from radiomics.featureextractor import RadiomicsFeatureExtractor

logging.disable(logging.WARNING)
job = sys.argv[1]
extractor = RadiomicsFeatureExtractor(additionalInfo=False, **({} if job == "defaults" else {"binCount": 32}))
if job != "defaults":
    extractor.disableAllFeatures()
    for name in ("firstorder", "shape", "glcm"):
        extractor.enableFeatureClassByName(name)


def prepare(voxels, mask):
    images = [sitk.GetImageFromArray(array) for array in (voxels, mask.astype("uint8"))]
    for image in images:
        image.SetSpacing(warm.SPACING_MM[::-1])
    return lambda: extractor.execute(*images)


def features(image_path, labels_path, output):
    image, labels, rows = sitk.ReadImage(image_path), sitk.ReadImage(labels_path), []
    shapes = sitk.LabelShapeStatisticsImageFilter()
    shapes.ComputePerimeterOff()
    shapes.Execute(labels)
    for label in shapes.GetLabels():
        box = shapes.GetBoundingBox(label)
        crops = [sitk.RegionOfInterest(whole, box[3:], box[:3]) for whole in (image, labels)]
        try:
            rows.append(extractor.execute(*crops, label=label))
        except ValueError as refusal:  # Of a lesion that is a single voxel or a line.
            rows.append({"error": str(refusal)})
    Path(output).write_text(json.dumps(rows, default=float))


warm.report(prepare) if job == "warm" else features(*sys.argv[2:])
