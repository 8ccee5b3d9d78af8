"""Choosing one image of a file or folder that holds several."""

from dataclasses import dataclass
from pathlib import Path

from vst_annotator.errors import InputError


@dataclass(frozen=True)
class Choice:
    """All that says which image is meant."""

    series: str | None = None
    frame: int | None = None  # From 1.
    masks: tuple[Path, ...] = ()  # A DICOM mask names the images that it was drawn on.
    phase: str = ""  # If the image is a further phase, whose series is named behind its path.

    def argument(self, series: str, path: Path) -> str:
        """How a user asks for this series."""
        if not self.phase:
            return f"`series={series!r}`"
        assignment = {self.phase: f"{path}:{series}"}
        return f"`phase_images={assignment!r}`"

    def frame_index(self, count: int, path: Path) -> int:
        if self.phase and self.frame is None and count > 1:
            raise InputError(f"{path} holds {count} frames. Choose one, as with {self.argument('1', path)}.")
        return frame_index(count, self.frame, path)


def frame_index(count: int, frame: int | None, path: Path) -> int:
    """From the user's choice, which counts from 1 and is needed only if there are several."""
    if frame is None and count > 1:
        raise InputError(f"{path} holds {count} frames. Choose one with `frame`, from 1 to {count}.")
    if frame is not None and not 1 <= frame <= count:
        raise InputError(f"{path} has no frame {frame}: it holds {count}, counted from 1.")
    return (frame or 1) - 1
