"""A table of small cases on disk, and a Dask cluster on loopback."""

from contextlib import contextmanager

import numpy as np

from support.phantoms import case_of, ellipsoid
from vst_annotator.case.geometry import Region
from vst_annotator.io.volumes.writing import write_image, write_labelmap

SHAPE = (12, 40, 40)


def write_case(folder, name, radii_mm=6, seed=0):
    mask = ellipsoid(SHAPE, (2, 1, 1), radii_mm)
    voxels = np.where(mask, 40, 110) + np.random.default_rng(seed).normal(0, 6, SHAPE)
    voxels[:, :2] = -1000
    image = case_of(voxels.astype(np.int16), spacing=(2, 1, 1)).image
    write_image(folder / f"{name}.nrrd", image)
    write_labelmap(folder / f"{name}_mask.nrrd", image, {1: Region.of(mask)})


def write_cohort(folder, case_ids):
    lines = ["case_id,image,mask"]
    for number, case_id in enumerate(case_ids):
        write_case(folder, number, 5 + number % 4, number)
        lines.append(f"{case_id},{number}.nrrd,{number}_mask.nrrd")
    (folder / "cases.csv").write_text("\n".join(lines), "utf-8")
    return folder / "cases.csv"


@contextmanager
def dask_cluster(**options):
    """Two worker processes."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
    ) as cluster:
        yield cluster
