"""Small scans of one lesion each, real or simulated, as other scanners, phases and patients would give."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from Models.lesion_outliner.painting import Canvas, lesion_depth, lesion_look, neighbour_depth, vessels
from Models.lesion_outliner.sources import RealLesion, Source
from vst_annotator.case.geometry import Grid
from vst_annotator.outlines.prompt_view import SLICE_SHAPE, VOLUME_SHAPE, WINDOW_HU

_MARGIN = 1.12  # A scene is this much wider than the view that it is made for.
_CALLIPER_MARGIN_MM = 0.35  # On a single slice, readers measure a little beyond half contrast.


@dataclass(frozen=True)
class Scene:
    hu: np.ndarray
    lesion: np.ndarray  # The share of each voxel.
    grid: Grid


class Scanner:
    """A random protocol. It takes thin slices, and averages them to thick ones at the end."""

    def __init__(self, width_mm: float, diameter_mm: float, flat: bool, rng: np.random.Generator) -> None:
        slices, _, columns = SLICE_SHAPE if flat else VOLUME_SHAPE
        self.rng, self.flat, self.diameter_mm = rng, flat, diameter_mm
        self.pixel_mm = max(rng.uniform(0.6, 1.0), width_mm / columns)
        self.slice_mm = min(rng.choice([1, 1.5, 2, 2.5, 3, 5, 5, 7]), 0.7 * diameter_mm)
        if not flat:
            self.slice_mm = max(self.slice_mm, width_mm / slices)
        finest_mm = 1.7 if flat else max(1.7, width_mm / slices)
        self.thin_count = int(np.clip(self.slice_mm // finest_mm, 1, 3))
        across = round(_MARGIN * width_mm / self.pixel_mm)
        self.shape = (1 if flat else max(round(_MARGIN * width_mm / self.slice_mm), 3), across, across)

        counts = (self.shape[0] * self.thin_count, across, across)
        steps_mm = (self.slice_mm / self.thin_count, self.pixel_mm, self.pixel_mm)
        shifts_mm = rng.uniform(-0.5, 0.5, 3) * (min(self.slice_mm, 0.3 * diameter_mm), 1, 1)
        first, second, third = (
            ((np.arange(count) - (count - 1) / 2) * step + shift).astype(np.float32)
            for count, step, shift in zip(counts, steps_mm, shifts_mm, strict=True)
        )
        self.canvas = Canvas((first, second, third), self.pixel_mm, rng)

    def points_in(self, source: Source, centre_mm: np.ndarray, zoom: float) -> np.ndarray:
        """Where the canvas lies in the source, turned, stretched and bent at random."""
        rng = self.rng
        tilt = 0 if source.slice_mm > 3 else rng.choice([0.15, 1.2], p=[0.6, 0.4])
        turn = Rotation.from_euler("xyz", [rng.uniform(0, 2 * np.pi), *rng.normal(0, tilt, 2)])
        matrix = (turn.as_matrix() * np.exp(rng.normal(0, 0.1, 3)) / zoom).astype(np.float32)
        z, y, x = np.ix_(*self.canvas.axes_mm)
        bend_mm = rng.uniform(0, 0.06) * self.diameter_mm
        y, x = (axis + bend_mm * self.canvas.clouds(0.6 * self.diameter_mm) for axis in (y, x))
        rows = zip(matrix, centre_mm.astype(np.float32), strict=True)
        return np.stack([row[0] * z + at + row[1] * y + row[2] * x for row, at in rows])

    def tissue(
        self, source: Source, points_mm: np.ndarray, zoom: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The HU without their grain, the grain, and the liver's share of each voxel."""
        field = source.coarse if self.pixel_mm / zoom > 1.9 else source.fine
        hu, smooth, liver = field.at(points_mm)
        grain = (hu - smooth).clip(-2 * source.noise_hu, 2 * source.noise_hu)
        return hu - grain, grain, liver

    def scan(self, hu: np.ndarray, grain: np.ndarray, lesion: np.ndarray) -> Scene:
        rng, canvas = self.rng, self.canvas
        shading = rng.uniform(0, 6) * canvas.clouds(rng.uniform(20, 70)) + rng.normal(0, 6)
        in_body = ((hu + 40) / 40).clip(0, 1)
        hu = hu + rng.uniform(0.6, 1.3) * grain + in_body * (shading + rng.normal(0, 0.1) * hu)
        hu, lesion = (
            each.reshape(self.shape[0], self.thin_count, *self.shape[1:]).mean(axis=1)
            for each in (hu, lesion)
        )

        noise = rng.standard_normal(np.add(self.shape, (0, 1, 1)), np.float32)
        noise = noise[:, 1:] + rng.random() * noise[:, :-1]  # Neighbouring pixels of a CT share noise.
        noise = noise[..., 1:] + rng.random() * noise[..., :-1]
        noise_hu = 20 * rng.random() ** 2 / max(self.pixel_mm, 1) / np.sqrt(max(self.slice_mm / 2, 1))
        hu += float(noise_hu) * noise

        if rng.random() < 0.25:  # Scans that were clipped, as the public ones are.
            hu = (
                hu.clip(max=160)
                if np.median(hu) < 125 and rng.random() < 0.5
                else np.where(hu > 0, hu, WINDOW_HU[0])
            )
        if not self.flat and rng.random() < 0.1:
            hu[self._beyond(rng.uniform(8, 40))] = WINDOW_HU[0]
        if rng.random() < 0.2:
            hu, lesion = self._cropped(hu, lesion)
        return Scene(hu, lesion, Grid.axial(hu.shape, (self.slice_mm, self.pixel_mm, self.pixel_mm)))

    def _beyond(self, margin_mm: float) -> np.ndarray:
        """What a scan that was blanked around its lesion has lost."""
        depth = self.canvas.ellipsoid(np.zeros(3), 0.8 * self.diameter_mm + margin_mm)
        return depth[:: self.thin_count] < 0

    def _cropped(self, hu: np.ndarray, lesion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept = []
        for count, step_mm in zip(self.shape, (self.slice_mm, self.pixel_mm, self.pixel_mm), strict=True):
            reach = (
                self.rng.uniform(0.45, 0.7, 2) * self.diameter_mm + self.rng.exponential(15, 2)
            ) / step_mm
            kept.append(slice(max(int(count / 2 - reach[0]) - 1, 0), int(count / 2 + reach[1]) + 2))
        return hu[tuple(kept)], lesion[tuple(kept)]


def real_scene(source: Source, lesion: RealLesion, scanner: Scanner) -> Scene:
    """The lesion at the scanner's diameter. Its contrast is changed, and at times reversed."""
    rng, zoom = scanner.rng, scanner.diameter_mm / lesion.diameter_mm
    centre_mm = lesion.centre_mm + scanner.flat * rng.normal(0, 0.1 * lesion.diameter_mm) * np.array(
        [1, 0, 0]
    )
    points_mm = scanner.points_in(source, centre_mm, zoom)
    hu, grain, liver = scanner.tissue(source, points_mm, zoom)
    (share,) = lesion.mask.at(points_mm)
    darkness = (source.liver_hu - hu).clip(0, 90) * liver**4
    gain = -rng.uniform(0.6, 1.3) if rng.random() < 0.1 else np.exp(rng.normal(0, 0.25))
    hu = hu + float(1 - gain) * darkness
    if rng.random() < 0.4:
        hu = hu + rng.uniform(-25, 45) * liver
    return scanner.scan(hu, grain, share)


def simulated_scene(source: Source, scanner: Scanner, empty: bool = False) -> Scene:
    """A lesion in the source's liver or, if `empty`, the same place without it."""
    rng, canvas, diameter_mm = scanner.rng, scanner.canvas, scanner.diameter_mm
    zoom = float(np.exp(rng.normal(0, 0.12))) * max(diameter_mm / 110, 1)
    site_mm = _site(source, diameter_mm / zoom, rng)
    if empty and rng.random() < 0.4:  # Other organs are no lesions either.
        site_mm = site_mm + rng.normal(0, 45, 3)
    points_mm = scanner.points_in(source, site_mm, zoom)
    hu, grain, liver = scanner.tissue(source, points_mm, zoom)
    hu, liver_hu = _in_any_phase(hu, liver, source.liver_hu, rng)
    if rng.random() < 0.4:  # Ducts, fissures and veins that have not yet enhanced are dark.
        vessel_hu = liver_hu + (rng.uniform(25, 90) if rng.random() < 0.7 else -rng.uniform(15, 60))
        hu = hu + liver * vessels(canvas, diameter_mm) * (vessel_hu - hu)
    if empty:
        return scanner.scan(hu, grain, np.zeros_like(hu))

    own = depth = lesion_depth(canvas, diameter_mm)
    if rng.random() < 0.3:
        depth = np.maximum(own, np.minimum(neighbour_depth(canvas, diameter_mm), -own - rng.uniform(1, 4)))
    lesion_hu, opacity = lesion_look(canvas, depth, diameter_mm, liver_hu)
    within = 1 if rng.random() < 0.12 else liver  # Some lesions bulge from the liver.
    hu = hu + within * opacity * (lesion_hu - hu)
    return scanner.scan(hu, grain, within * canvas.step(own + scanner.flat * _CALLIPER_MARGIN_MM, 0))


def _site(source: Source, diameter_mm: float, rng: np.random.Generator) -> np.ndarray:
    """The best of some random places: clear of real lesions, and deep enough for most of a lesion."""
    drawn = rng.integers(len(source.sites_mm), size=60)
    too_shallow = rng.uniform(0.1, 0.5) * diameter_mm - source.site_depths_mm[drawn]
    too_near = 0.55 * diameter_mm + 3 - source.site_room_mm[drawn]
    return source.sites_mm[drawn[(too_shallow.clip(min=0) + too_near.clip(min=0)).argmin()]]


def _in_any_phase(
    hu: np.ndarray, liver: np.ndarray, liver_hu: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The HU and the liver's. Before the portal phase the liver is darker, and its veins may be too."""
    phase = rng.random()
    if phase < 0.6:
        new_hu, vessel_gain = rng.uniform(80, 160), rng.uniform(0.7, 1.6)
    elif phase < 0.93:
        new_hu, vessel_gain = rng.uniform(50, 90), rng.uniform(-0.4, 1.2)
    else:  # Steatosis.
        new_hu, vessel_gain = rng.uniform(15, 55), rng.uniform(0.5, 1.8)
    vessels = (hu - liver_hu - 5).clip(min=0)
    edge_fading = (hu / liver_hu).clip(0, 1)  # The mask takes in some fat, which must stay dark.
    return hu + liver * ((new_hu - liver_hu) * edge_fading + (vessel_gain - 1) * vessels), new_hu
