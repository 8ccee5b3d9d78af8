"""CPU seconds to write and read the report of lits_117 (70 lesions) in each format.

python Testing/Benchmarks/report_formats.py DATA
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import vst_annotator as vst
from support.dicom_files import save_as_series
from vst_annotator.reports.formats import FORMATS
from vst_annotator.reports.rdf.syntax import to_graph


def warm_seconds(work: Callable[[], object]) -> float:
    """The second of two runs, so imports do not count."""
    work()
    start = time.process_time()
    work()
    return time.process_time() - start


def main(data: Path, folder: Path) -> None:
    image, mask = (data / "liver-ct" / f"lits_117_{part}.nrrd" for part in ("ct", "seg"))
    series = save_as_series(folder / "ct", vst.read_case(image).image)
    case = vst.read_case(series, [mask], roles=["liver=1", "lesion=2"], phase="portal")
    report = vst.annotate(case, vst.load_pack("liver-ct"))
    for extension in sorted(FORMATS):
        path = folder / f"report{extension}"
        line = f"{extension:8} write {warm_seconds(partial(vst.write_report, report, path, case)):.2f} s"
        if FORMATS[extension].readable:
            line += f"  read {warm_seconds(partial(vst.read_report, path)):.2f} s"
        print(f"{line}  {path.stat().st_size / 1e6:.2f} MB")
    stock = warm_seconds(lambda: to_graph(report).serialize(format="turtle"))
    print(f"{len(to_graph(report))} triples; with rdflib's own Turtle serialiser, write {stock:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
