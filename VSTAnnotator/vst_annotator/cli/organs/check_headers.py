"""`vst check-headers`"""

import sys
from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.errors import InputError, OutputError


@click.command
@options.paths("sources", "DICOM...", "Radiographs, or folders of them.")
@options.pack("radiograph")
@click.option(
    "--least-probability",
    type=click.FloatRange(0, 1),
    default=0.8,
    help="How sure the pack must be to contradict a header.",
)
@click.option("-o", "--output", type=options.PATH, metavar="FILE.csv", help="A table of every comparison.")
def check_headers(
    sources: tuple[Path, ...], pack: str, least_probability: float, output: Path | None
) -> None:
    """List radiographs whose Body Part Examined or View Position disagrees with the image."""
    from collections import Counter
    from dataclasses import asdict, fields

    from vst_annotator.cli.progress import track
    from vst_annotator.files import existing
    from vst_annotator.io.dicom.stacks import files_in
    from vst_annotator.io.tables.csv_files import write_csv
    from vst_annotator.organs.radiograph.header_check import HeaderCheck, HeaderVerdict, check_header
    from vst_annotator.packs.storage import load_pack
    from vst_annotator.reports.lines import one_line

    loaded = load_pack(pack)
    if not loaded.describes_whole_images:
        raise InputError(
            f"The pack {pack} describes outlined lesions. Give one of whole images, such as radiograph."
        )
    files = [
        file
        for source in map(existing, sources)
        for file in (files_in(source) if source.is_dir() else [source])
    ]
    if not files:
        raise InputError(f"There is no DICOM file in {', '.join(map(str, sources))}.")
    if output and (output.suffix.lower() != ".csv" or output.resolve() in map(Path.resolve, files)):
        raise OutputError(f"{output} must be a .csv file, and must not be an input.")
    found = [
        one for file in track(files, "Checking") for one in check_header(file, loaded, least_probability)
    ]
    if output:
        write_csv(
            output, [f.name for f in fields(HeaderCheck)], (asdict(c) | {"file": str(c.file)} for c in found)
        )
    for one in found:
        if one.verdict is HeaderVerdict.DISAGREES:
            conflict = f'{one.attribute} is {one.header}, but the image shows "{one.image}".'
            print(one_line(f"{one.file}: {conflict} {one.reason}"))
        elif one.verdict is HeaderVerdict.UNREADABLE:
            print(one_line(f"vst: {one.reason}"), file=sys.stderr)
    counts = Counter(one.verdict for one in found)
    print(
        f"Files: {len(files)}. " + " ".join(f"{kind.capitalize()}: {counts[kind]}." for kind in HeaderVerdict)
    )
    if counts[HeaderVerdict.UNREADABLE]:
        sys.exit(1)
