"""Peak memory and time of `vst annotate` to RDF on a 512 × 512 × 1,000 CT with 200 lesions.

Usage: python reading_memory.py SCRATCH_FOLDER
"""

import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.io.cases import read_case
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.subject import Subject
from vst_annotator.reports.annotation import describe

SPACING_MM = np.array([0.4, 0.7, 0.7])
GRID = Grid.axial((1000, 512, 512), SPACING_MM)
CT_MB = 2 * np.prod(GRID.shape) / 1e6
# The NIfTI has its rows stored backwards, as dcm2niix leaves them, which costs a copy.
BACKWARDS = Grid(GRID.shape, (0, 0, 0), ((0, 0, 0.4), (0, -0.7, 0), (0.7, 0, 0)))
FILES = {".nrrd": (GRID, np.s_[:, :]), ".nii.gz": (BACKWARDS, np.s_[:, ::-1])}
ROLES = ["liver=1", "lesion=2"]


def scan():
    """The demo's abdomen on the large grid, with 200 dark balls of 11 mm in its liver."""
    from vst_annotator.organs.liver.simulation.abdomen import draw_abdomen

    abdomen, random = draw_abdomen((2.5, 1, 1)), np.random.default_rng(0)
    axes = zip(GRID.shape, SPACING_MM / abdomen.grid.spacing_mm, abdomen.grid.shape, strict=True)
    nearest = np.ix_(*(np.clip((np.arange(n) - n / 2) * s + m / 2, 0, m - 1).astype(int) for n, s, m in axes))
    drawn, inside = abdomen.anatomy[Role.LIVER], np.zeros(abdomen.grid.shape, bool)
    inside[drawn.box] = drawn.voxels
    voxels, liver = abdomen.hu.astype(np.int16)[nearest], inside[nearest]
    ball = np.linalg.norm(np.moveaxis(np.indices((29, 17, 17)), 0, -1) * SPACING_MM - 5.6, axis=-1) <= 5.5
    pitch = np.add(ball.shape, 4)
    balls = (Region(tuple(at * pitch), ball) for at in np.ndindex(*GRID.shape // pitch))
    within = [one for one in balls if liver[one.box][ball].all()]
    lesions = Region.union(*(within[index] for index in random.permutation(len(within))[:200]))
    voxels[lesions.box][lesions.voxels] = 50
    for slab in np.split(voxels, 50):
        slab += random.integers(-15, 16, slab.shape, np.int16)
    return voxels, liver, lesions


def write(folder):
    voxels, liver, lesions = scan()
    labels = liver.view(np.uint8)
    labels[lesions.box][lesions.voxels] = 2
    for suffix, (grid, order) in FILES.items():
        image = Image(voxels[order], grid)
        write_image(folder / f"ct{suffix}", image)
        write_labelmap(folder / f"seg{suffix}", image, {n: Region.of(labels[order] == n) for n in (1, 2)})


def annotate(folder, suffix):
    """Pages that the command's processes share count once."""
    files = [folder / f"ct{suffix}", folder / f"seg{suffix}", "-o", folder / "report.ttl"]
    options = ["--quiet", "--phase=portal", *(f"--role={role}" for role in ROLES)]
    start, peak = time.perf_counter(), 0
    command = psutil.Popen([sys.executable, "-m", "vst_annotator", "annotate", *files, *options])
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_full_info().pss for each in (command, *command.children())))
        time.sleep(0.05)
    assert command.returncode == 0
    peak = max(peak, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
    print(f"{suffix}: {time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} of {3 * CT_MB + 300:.0f} MB")


def pace(folder):
    """The same lesions in the whole scan, and in the scan cropped to the liver."""
    whole = read_case(folder / "ct.nrrd", folder / "seg.nrrd", roles=ROLES, phase="portal")
    corner = np.maximum(np.subtract(whole.organ.start, 20), 0)
    box = box_between(corner, np.minimum(np.add(whole.organ.stop, 20), GRID.shape))

    def moved(region):
        return Region.of(region.voxels, region.start - corner)

    cropped = replace(
        whole,
        image=Image(whole.image.voxels[box].copy(), GRID.cropped(box)),
        lesions=tuple(Lesion.of(moved(lesion.region), lesion.name) for lesion in whole.lesions),
        anatomy={Role.LIVER: moved(whole.organ)},
    )
    for case in (cropped, whole):
        findings = map(describe, map(Subject(case, load_pack("liver-ct")).of, case.lesions))
        ends = [time.process_time() for _ in islice(findings, 21)]
        print(
            f"{case.image.voxels.size / 1e6:.0f} million voxels, {len(case.lesions)} lesions: "
            f"{1000 * np.median(np.diff(ends)):.0f} CPU ms a lesion (median of 20)"
        )


if __name__ == "__main__":
    folder, *step = sys.argv[1:]
    if step:
        {"write": write, "annotate": annotate, "pace": pace}[step[0]](Path(folder), *step[1:])
    else:  # Each step has a process, and so a peak, of its own.
        for step in (["write"], *(["annotate", suffix] for suffix in FILES), ["pace"]):
            subprocess.run([sys.executable, __file__, folder, *step], check=True)
