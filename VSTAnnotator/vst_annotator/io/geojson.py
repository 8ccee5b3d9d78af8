"""Outlines on a picture as GeoJSON, in pixels, as QuPath exports them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.limits import check_lesion_count
from vst_annotator.case.segments import Segment
from vst_annotator.case.slice_masks import fill_polygons
from vst_annotator.errors import InputError


def is_geojson(path: Path) -> bool:
    return path.suffix.lower() in (".geojson", ".json")


def geojson_segments(path: Path, image: Image) -> list[Segment]:
    """A segment for each object that has an area, named after its class."""
    if image.grid.shape[0] > 1:
        raise InputError(f"{path} holds outlines on a picture, but the image is a volume.")
    grid = image.stored_grid or image.grid
    try:
        content = json.loads(path.read_bytes())
        features = content if isinstance(content, list) else content.get("features", [content])
        check_lesion_count(len(features))
        return [
            Segment(region, grid, _name(feature), str(number), number, source=str(path))
            for number, feature in enumerate(features, 1)
            if (region := _region(feature.get("geometry") or feature, path)).count
        ]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: it is not valid GeoJSON ({error}).") from error


def _region(geometry: dict[str, Any], path: Path) -> Region:
    if geometry["type"] not in ("Polygon", "MultiPolygon"):
        return Region.union()
    polygons = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    # From (x, y) with the first pixel's corner at 0, to (row, column) with its centre there.
    rings = [np.array(ring, float)[:, [1, 0]] - 0.5 for polygon in polygons for ring in polygon]
    return fill_polygons(rings, f"An outline of {path}")


def _name(feature: dict[str, Any]) -> str:
    properties = feature.get("properties") or {}
    classification = properties.get("classification") or {}
    class_name = classification.get("name") if isinstance(classification, dict) else classification
    return str(class_name or properties.get("name") or "")
