"""Choosing among the volumes of a DICOM folder."""

from collections import defaultdict
from pathlib import Path

from vst_annotator.errors import InputError
from vst_annotator.io.choice import Choice, frame_index
from vst_annotator.io.dicom.files import Frame, read_header, refusing_damage
from vst_annotator.io.dicom.pixels import frame_values
from vst_annotator.io.dicom.references import References, outline_files

_MOST_LISTED = 50


def choose_stack(stacks: list[list[Frame]], choice: Choice, path: Path) -> list[Frame]:
    """By its number in the list that a refusal shows, its description or its UID; else by the masks."""
    named, series = _named(stacks), choice.series
    if series in named:
        return named[series]
    fitting = [
        frames for name, frames in named.items() if series is None or series in _aliases(name, frames[0])
    ]
    if len(fitting) == 1:
        return fitting[0]
    are_one_series = len({frames[0].header.get("SeriesInstanceUID") for frames in fitting}) == 1
    if choice.frame and are_one_series:
        return fitting[frame_index(len(fitting), choice.frame, path)]
    if len(drawn_on := _drawn_on(fitting, choice.masks)) == 1:
        return drawn_on[0]
    problem = f"holds {len(stacks)} series or phases" if fitting else f'has no series "{series}"'
    lines = [
        f"  {choice.argument(name, path)}  {_summary(frames, shares_number='.' in name)}"
        for name, frames in list(named.items())[:_MOST_LISTED]
    ]
    raise InputError("\n".join([f"{path} {problem}. Choose one:", *lines]))


def _drawn_on(stacks: list[list[Frame]], masks: tuple[Path, ...]) -> list[list[Frame]]:
    """The stacks that any of the masks refers to."""
    references = []
    for file in (file for mask in masks for file in outline_files(mask)):
        with refusing_damage(file):
            references.append(References.of(read_header(file)))
    return [
        frames
        for frames in stacks
        if any(each.lead_to(frame.uids) for each in references for frame in frames)
    ]


def _named(stacks: list[list[Frame]]) -> dict[str, list[Frame]]:
    """By series number; several with one number are told apart as 2.1 and 2.2."""
    by_number = defaultdict(list)
    for frames in stacks:
        by_number[str(frames[0].header.get("SeriesNumber") or 0).strip()].append(frames)
    named = {}
    for number in sorted(by_number, key=lambda number: number.zfill(12)):
        for place, frames in enumerate(by_number[number], 1):
            named[number if len(by_number[number]) == 1 else f"{number}.{place}"] = frames
    return named


def _aliases(name: str, frame: Frame) -> tuple[str, ...]:
    header = frame.header
    return name.partition(".")[0], header.get("SeriesInstanceUID"), header.get("SeriesDescription")


def _summary(frames: list[Frame], shares_number: bool) -> str:
    """The phases of one series may differ in nothing but their acquisition and their values."""
    header = frames[0].header
    time = str(header.get("AcquisitionTime") or "")
    acquisition = header.get("AcquisitionNumber")
    parts = (
        header.get("Modality"),
        f'"{header.SeriesDescription}"' if header.get("SeriesDescription") else "",
        f"{len(frames)} × {header.Rows} × {header.Columns}",
        f"acquisition {acquisition}" if shares_number and acquisition is not None else "",
        f"acquired at {time[:2]}:{time[2:4]}:{time[4:6]}" if len(time) >= 6 else "",
        f"mean {_central_mean(frames):.0f} at the centre" if shares_number else "",
        f"UID {header.get('SeriesInstanceUID')}",
    )
    return ", ".join(filter(None, parts))


def _central_mean(frames: list[Frame]) -> float:
    """Of the central third of the middle slice, where the large vessels show the phase."""
    pixels = frame_values([frames[len(frames) // 2]])[0]
    rows, columns = (slice(length // 3, length - length // 3) for length in pixels.shape[:2])
    return float(pixels[rows, columns].mean())
