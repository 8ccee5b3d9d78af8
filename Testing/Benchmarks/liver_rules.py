"""CPU time of the liver pack's measured rules on each liver CT, with the modules already imported.

Usage: python Testing/Benchmarks/liver_rules.py DATA
"""

import sys
import time
from pathlib import Path

from vst_annotator.io.cases import read_case
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Scope


def seconds(path, pack):
    mask = path.with_name(path.name.replace("_ct", "_seg"))
    case = read_case(path, [mask], roles=["liver=1", "lesion=2"], phase="portal")
    terms = [
        term for term in pack.terms.values() if pack.manifest.predictors[term.name].rule != "model.predict"
    ]
    start, whole = time.process_time(), Subject(case, pack)
    for subject in (whole, *map(whole.of, case.lesions)):
        for term in terms:
            if (term.scope is Scope.CASE) == (subject is whole):
                subject.proposal(term.name)
    return len(case.lesions), time.process_time() - start


def main(data):
    pack, paths = load_pack("liver-ct"), sorted((data / "liver-ct").glob("*_ct.nrrd"))
    seconds(paths[1], pack)
    for path in paths:
        print("{}: {} lesions, {:.2f} s".format(path.name, *seconds(path, pack)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
