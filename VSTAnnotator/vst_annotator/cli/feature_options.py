"""The options that make a FeatureSettings, for each command that extracts features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import options
from vst_annotator.features.settings import AGGREGATIONS, INTERPOLATIONS, WAVELETS, FeatureSettings


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> object:
    """A list with commas. An empty place is None, and `--resample` may be one number."""
    if text is None:
        return None
    try:
        numbers = tuple(float(part.replace("−", "-")) if part.strip() else None for part in text.split(","))
    except ValueError:
        raise click.BadParameter(f'"{text}" does not have the form {option.metavar}.') from None
    return numbers[0] if option.name == "resample" and len(numbers) == 1 else numbers


families = click.option(
    "--families",
    default="intensity,shape,glcm",
    metavar="A,B",
    help="Feature families, such as ibsi, or the sets paper1, paper2-organ and paper2-lesion.",
)
_OPTIONS = (
    click.option(
        "--bins",
        type=int,
        metavar="N",
        help="The number of grey levels over each lesion's range. Default: 32.",
    ),
    click.option(
        "--bin-width", type=float, metavar="W", help="Use grey levels of this width, in place of --bins."
    ),
    click.option(
        "--resample",
        callback=_numbers,
        metavar="MM|X,Y,Z",
        help="Resample to this voxel size; 0 keeps an axis as it is.",
    ),
    click.option(
        "--interpolation",
        type=click.Choice(INTERPOLATIONS),
        help="How the image is resampled. Default: linear.",
    ),
    click.option(
        "--range",
        callback=_numbers,
        metavar="LOW,HIGH",
        help="Leave out voxels whose intensity lies outside this range.",
    ),
    click.option(
        "--outliers",
        type=float,
        metavar="SD",
        help="Leave out voxels that lie over this many SD from the mean.",
    ),
    click.option(
        "--normalise", type=float, metavar="SD", help="Give each image a mean of 0 and this SD, for MR."
    ),
    click.option(
        "--aggregation",
        type=click.Choice(AGGREGATIONS, case_sensitive=False),
        help="Textures in 3D or by slice, with directions merged or averaged. Default: 3d-merged.",
    ),
    click.option("--log-sigma", callback=_numbers, metavar="MM,MM", help="Add features after LoG filters."),
    click.option("--wavelet", type=click.Choice(WAVELETS), help="Add features of this wavelet's bands."),
    click.option(
        "--ivh-bins", type=int, metavar="N", help="The number of bins of the intensity-volume histogram."
    ),
    click.option(
        "--ivh-bin-width", type=float, metavar="W", help="The width of those bins, in place of --ivh-bins."
    ),
    click.option("--moran-geary", is_flag=True, default=None, help="Add Moran's I and Geary's C to ibsi."),
    click.option(
        "--settings",
        type=options.PATH,
        metavar="FILE|PACK",
        help="Start from the settings that were saved with a feature table or in a pack.",
    ),
)
_EXCLUSIVE = {
    "bins": "bin_width",
    "bin_width": "bins",
    "ivh_bins": "ivh_bin_width",
    "ivh_bin_width": "ivh_bins",
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options, and hand it their one FeatureSettings as `settings`."""

    @wraps(command)
    def gathered(settings: Path | None, **given: Any) -> None:
        chosen = {field.name: given.pop(field.name) for field in fields(FeatureSettings)}
        chosen = {name: value for name, value in chosen.items() if value is not None}
        if not settings:
            return command(settings=FeatureSettings(**chosen), **given)
        from vst_annotator.features.methods import read_settings

        displaced: dict[str, Any] = {other: None for name, other in _EXCLUSIVE.items() if name in chosen}
        return command(settings=replace(read_settings(settings), **(displaced | chosen)), **given)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered
