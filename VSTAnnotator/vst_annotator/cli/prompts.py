"""The options that point out lesions, which count in the order in which they were typed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vst_annotator.case.image import Image
    from vst_annotator.outlines.prompts import Prompt

TypedPrompts = Sequence[tuple[str, str]]  # An option's name, and its numbers as they were typed.

_OPTIONS = {
    "point": ("I,J,K", "Outline the lesion at a voxel of IMAGE: column, row and slice, from 0."),
    "axis": ("I,J,K,I,J,K", "Outline a lesion from the two ends of its long axis."),
    "box": ("I,J,K,I,J,K", "Outline a lesion in a box, from two opposite corners."),
    "point-mm": ("L,P,S", "As --point, but in LPS millimetres."),
    "axis-mm": ("L,P,S,L,P,S", "As --axis, but in LPS millimetres."),
    "box-mm": ("L,P,S,L,P,S", "As --box, but in LPS millimetres."),
}


class PromptedCommand(click.Command):
    """A command that takes the options, and passes them all to its function as `prompts`."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*_PARAMETERS, *super().get_params(ctx)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Click gathers the values by option, and only its parser knows their order across options.
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        remaining = super().parse_args(ctx, args)
        typed = [(each.opts[0], values[each.name].pop(0)) for each in order if each in _PARAMETERS]
        ctx.params["prompts"] = typed
        return remaining


_PARAMETERS: list[click.Parameter] = [
    click.Option([f"--{name}"], multiple=True, metavar=metavar, help=text, expose_value=False)
    for name, (metavar, text) in _OPTIONS.items()
]


def read_prompts(typed: TypedPrompts, image: Image) -> list[Prompt]:
    from vst_annotator.errors import InputError
    from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt

    kinds = {f"--{kind.kind}": kind for kind in (PointPrompt, AxisPrompt, BoxPrompt)}
    prompts = []
    for option, text in typed:
        kind, numbers = kinds[option.removesuffix("-mm")], text.replace(",", " ").split()
        try:
            prompt = kind(numbers) if option.endswith("-mm") else kind.at_voxels(image, numbers)
            prompt.require_within(image)
        except InputError as error:
            raise InputError(f"{option} {text}: {error}") from None
        prompts.append(prompt)
    return prompts
