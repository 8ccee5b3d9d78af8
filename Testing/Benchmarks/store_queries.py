"""Time the example queries on a store of made-up liver reports, and optionally in rdflib on the same triples.

    python Testing/Benchmarks/store_queries.py STORE_DIR --lesions 100000
    python Testing/Benchmarks/store_queries.py STORE_DIR --lesions 5000 --rdflib

A report has five lesions with the ten main terms of liver-ct, drawn evenly, but one lesion in twenty is
calcified. A reader has read one report in five, and changed a tenth of its answers. Each time is the median
of five runs: in CPU seconds on an open store or a loaded graph, and on the clock for the whole command.
An existing store is used as it is.
"""

import argparse
import random
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyoxigraph
import rdflib

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.cohort.store.database import PREFIXES, open_store, vocabularies
from vst_annotator.cohort.store.queries import EXAMPLES, run_query
from vst_annotator.cohort.store.search import parse_search
from vst_annotator.cohort.store.search_sparql import to_sparql
from vst_annotator.measure.measurements import Measurements
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports import json_format
from vst_annotator.reports.annotation import empty_report
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.report import Answer, Decision, Finding, Report, Status

TERMS = "segment lobe density attenuation uniformity shape margin_definition margin_contour rim calcification"
WORDS = (
    "hypodense, segment VII, over 20 mm, confirmed by a reader",
    "calcification, right lobe",
    "hypodense",
)
TIME = datetime(2025, 1, 1, tzinfo=UTC)


def made_up_reports(lesions: int) -> Iterator[Report]:
    pack, random_state = load_pack("liver-ct"), random.Random(0)
    terms = {name: pack.terms[name] for name in TERMS.split()}
    blank = empty_report(Case("", Image(np.zeros((9, 9, 9)), Grid.axial((9, 9, 9), (1, 1, 1))), ()), pack)
    for number in range(lesions // 5):
        findings = tuple(lesion(f"L-{index}", terms, random_state, number % 5 == 0) for index in range(5))
        yield replace(blank, id=f"report-{number}", case_id=f"case-{number}", terms=terms, lesions=findings)


def lesion(name: str, terms: dict[str, Term], random_state: random.Random, is_read: bool) -> Finding:
    values = {term.name: random_state.choice(term.value_names) for term in terms.values()}
    values["calcification"] = "present" if random_state.random() < 0.05 else "absent"
    segment = next(value for value in terms["segment"].values if value.name == values["segment"])
    values["lobe"] = segment.broader[0].removeprefix("lobe=")
    answers = {}
    for term, value in values.items():
        evidence = f"The edge fades over {random_state.uniform(1, 9):.1f} mm."
        proposal = Proposal((value,), evidence, Source.MODEL, "pmei", round(random_state.uniform(0.4, 1), 3))
        decision = Decision("Reader A", TIME, Status.ACCEPTED, (value,))
        if random_state.random() < 0.1:
            other = random_state.choice([one for one in terms[term].value_names if one != value])
            decision = replace(decision, status=Status.CHANGED, values=(other,))
        answers[term] = Answer(proposal, decision if is_read else None)
    size = random_state.lognormvariate(2.8, 0.6)
    measured = Measurements(8, 2, (1, 2, 3), size**3 / 2000, size**2, size, 0.8 * size, mean_hu=size + 20)
    return Finding(
        name, "", "", "0" * 64, Outline.of(Region((0, 0, 0), np.ones((2, 2, 2), bool))), measured, answers
    )


def timed(
    work: Callable[[], int], repeats: int = 5, clock: Callable[[], float] = time.process_time
) -> tuple[float, int]:
    runs = []
    for _ in range(repeats):
        start = clock()
        rows = work()
        runs.append((clock() - start, rows))
    return sorted(runs)[len(runs) // 2]


def vst(*arguments: object) -> int:
    command = [sys.executable, "-m", "vst_annotator", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).returncode


def build(store: Path, lesions: int) -> None:
    with TemporaryDirectory(dir=store.parent) as folder:
        for report in made_up_reports(lesions):
            Path(folder, f"{report.case_id}.json").write_bytes(json_format.encode(report))
        seconds, _ = timed(partial(vst, "index", folder, "--store", store), 1, time.perf_counter)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"vst index: {seconds:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU s, {used.ru_maxrss // 1000} MB",
        flush=True,
    )


def ours(store: pyoxigraph.Store, query: str) -> int:
    return sum(1 for _ in run_query(store, query).rows)


def theirs(graph: rdflib.Graph, query: str) -> tuple[float, int]:
    """A subquery that only steers Oxigraph slows rdflib down, so it may do without."""
    forms = {query, re.sub(r"\{ SELECT \?lesion \{(.*)\} \}", r"\1 .", query)}
    return min(timed(partial(lambda text: len(graph.query(text, initNs=PREFIXES)), form)) for form in forms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--lesions", type=int, default=100_000)
    parser.add_argument("--rdflib", action="store_true")
    options = parser.parse_args()
    if not options.store.exists():
        build(options.store, options.lesions)
    store, graph = open_store(options.store), rdflib.Graph()
    if options.rdflib:
        triples = store.dump(format=pyoxigraph.RdfFormat.N_TRIPLES, from_graph=pyoxigraph.DefaultGraph())
        seconds, count = timed(lambda: len(graph.parse(data=triples, format="nt")), 1)
        print(f"rdflib loaded {count} triples in {seconds:.0f} s")
    queries = {name: path.read_text("utf-8") for name, path in EXAMPLES.items()}
    queries |= {words: to_sparql(parse_search(words, vocabularies(store))) for words in WORDS}
    for name, query in queries.items():
        seconds, rows = timed(partial(ours, store, query))
        asked = ("--example", name) if name in EXAMPLES else (name,)
        whole, _ = timed(partial(vst, "query", "--store", options.store, *asked), clock=time.perf_counter)
        line = f"{name[:26]:26}{rows:6} rows {seconds:8.4f} s   command {whole:5.2f} s"
        if options.rdflib and name in EXAMPLES:  # rdflib does not know LATERAL.
            slower, their_rows = theirs(graph, query)
            line += f"   rdflib{their_rows:6} rows {slower:7.3f} s {slower / seconds:6.1f}×"
        print(line, flush=True)


if __name__ == "__main__":
    main()
