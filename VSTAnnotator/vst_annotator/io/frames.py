"""Choosing one frame of a file that holds several."""

from pathlib import Path

from vst_annotator.errors import InputError


def frame_index(count: int, frame: int | None, path: Path) -> int:
    """From the user's choice, which counts from 1 and is needed only if there are several."""
    if frame is None and count > 1:
        raise InputError(f"{path} holds {count} frames. Choose one with `frame`, from 1 to {count}.")
    if frame is not None and not 1 <= frame <= count:
        raise InputError(f"{path} has no frame {frame}: it holds {count}, counted from 1.")
    return (frame or 1) - 1
