"""The inputs on which the commands are timed, made from the public data and phantoms."""

import csv
import gzip
import shutil
from dataclasses import replace

import numpy as np
from pydicom import uid

from support.dicom_files import save_dicom
from support.liver_scenes import real_case
from support.phantoms import ball_case
from vst_annotator import Reading, annotate, load_pack, write_report
from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.io.volumes.writing import write_labelmap

NODULE_COUNTS, FILM_COUNTS = (50, 250), (1, 100)


def prepare(data, folder):
    (folder / "data").symlink_to(data)
    (folder / "radlex.owl").write_bytes(gzip.decompress((data / "terms/RADLEX.owl.gz").read_bytes()))
    for count in NODULE_COUNTS:
        _table(data / "lung-nodules", count, folder / f"nodules-{count}.csv", "margin", "texture")
    for count in (4, 20):
        _table(data / "kidney-glomeruli", count, folder / f"slides-{count}.csv")
    _livers(data, folder)
    _reviewed(folder)
    _films(data, folder)


def _table(source, count, path, *terms):
    with (source / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:count]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["case_id", "patient_id", "image", "mask", *terms])
        for number, row in enumerate(rows):
            patient = row.get("patient_id") or row["slide_id"]
            writer.writerow(
                [number, patient, source / row["image"], source / row["mask"], *map(row.get, terms)]
            )


def _livers(data, folder):
    for name in ("crlm_1100", "lits_117"):
        case = real_case(data, name)
        objects = {label: lesion.region for label, lesion in enumerate(case.lesions, 1)}
        write_labelmap(folder / f"{name}-objects.nrrd", case.image, objects)
        for study in ("earlier", "later"):
            write_report(annotate(case, load_pack("liver-ct")), folder / f"{name}-{study}.json")
    for count in (3, 40):
        write_labelmap(folder / f"objects-{count}.nrrd", case.image, dict(list(objects.items())[:count]))


def _reviewed(folder):
    """Phantoms, whose reader draws the line for "hypodense" lower than the pack does. So it can be taught."""
    few, many = NODULE_COUNTS
    pack = load_pack("liver-ct")
    (folder / f"reviewed-{few}").mkdir()
    for number in range(many):
        hu, density = (40, "hypodense") if number % 2 else (85, "isodense")
        case = ball_case(6 + number % 5, lesion_hu=hu, spacing=(2, 2, 2), seed=number)
        reading = Reading.start(replace(case, id=f"case {number}"), pack, "Reader A")
        reading.finish()
        reading.decide(case.lesions[0].id, "density", density)
        reading.save(path := folder / f"reviewed-{many}" / f"{number}.json")
        if number < few:
            shutil.copy(path, folder / f"reviewed-{few}")


def _films(data, folder):
    rows = read_table(data / "radiographs/labels.csv")
    for count in FILM_COUNTS:
        for row in rows[:count]:
            pixels = np.ascontiguousarray(read_row(row).image.voxels[0])
            path = folder / f"films-{count}" / f"{row.case_id}.dcm"
            save_dicom(
                path, uid.ComputedRadiographyImageStorage, pixels, Modality="CR", BodyPartExamined="CHEST"
            )
