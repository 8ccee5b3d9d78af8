"""How the built-in pack judges true and false Body Part Examined, on radiographs from another hospital.

Usage: python Testing/Benchmarks/header_check.py DATA
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from pydicom import uid

from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.organs.radiograph.body_parts import is_known
from vst_annotator.organs.radiograph.header_check import check_header
from vst_annotator.packs.storage import load_pack

sys.path.append(str(Path(__file__).parents[1]))
from support.dicom_files import save_dicom


def main(data):
    rows = read_table(Path(data, "radiographs", "labels.csv"))
    rows = [row for row in rows if row.fold == "4" and is_known(*row.values("body_part"))]
    parts = [row.values("body_part")[0].upper() for row in rows]
    pack, random, counts = (
        load_pack("radiograph"),
        np.random.default_rng(0),
        {"true": Counter(), "false": Counter()},
    )
    with tempfile.TemporaryDirectory() as folder:
        for row, part in zip(rows, parts, strict=True):
            pixels = read_row(row).image.voxels[0]
            for kind, stated in (("true", part), ("false", random.choice([p for p in parts if p != part]))):
                path = Path(folder, "film.dcm")
                save_dicom(
                    path,
                    uid.ComputedRadiographyImageStorage,
                    pixels,
                    Modality="CR",
                    BodyPartExamined=str(stated),
                )
                found = check_header(path, pack)[0]
                counts[kind]["abstained" if not found.image else str(found.verdict)] += 1
    for kind, count in counts.items():
        print(f"Of {len(rows)} {kind} headers: {dict(count)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
