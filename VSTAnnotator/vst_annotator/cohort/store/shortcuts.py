"""Statements that only the store holds, beside the latest version of each report.

Oxigraph reads fifteen neighbouring triples in the time of one look-up, so what searches often need is put
where a scan finds it.
"""

from itertools import product

from vst_annotator.cohort.store.database import PROBABILITY
from vst_annotator.reports.rdf.literals import literal
from vst_annotator.reports.rdf.names import TERM, TYPE, URN, VST, Triples, lesion_iri, local
from vst_annotator.reports.report import Answer, Report, Status
from vst_annotator.reports.size import stated_axes
from vst_annotator.reports.standing import standing_answers

FORGET_UNUSED = """DELETE { ?correction ?p ?o } WHERE {
  { ?correction a vst:Correction FILTER NOT EXISTS { ?lesion vst:correction ?correction } } ?correction ?p ?o
}"""


def shortcut_triples(report: Report) -> Triples:
    for lesion in report.kept_lesions:
        node, (long_axis, _) = lesion_iri(report.id, lesion.id), stated_axes(report, lesion)
        yield node, f"{VST}inCase", literal(report.case_id)
        if report.calibrated and long_axis.length is not None:
            yield node, f"{VST}statedLongAxisMm", literal(float(long_axis.length))
            if long_axis.reader:
                yield node, f"{VST}longAxisBy", literal(long_axis.reader)
        for term, answer in standing_answers(lesion.answers, report.terms).items():
            if answer.status is Status.CHANGED:
                yield from _corrections(node, term, answer)
            elif not answer.decision and (probability := answer.proposal.probability) is not None:
                for value in answer.values:
                    yield node, f"{PROBABILITY}{local(term)}.{local(value)}", literal(probability)


def _corrections(lesion: str, term: str, answer: Answer) -> Triples:
    """Lesions that were corrected alike share a node."""
    for proposed, value in product(answer.proposal.values, answer.values):
        node = f"{URN}correction:{local(term)}.{local(proposed)}.{local(value)}"
        yield lesion, f"{VST}correction", node
        yield node, TYPE, f"{VST}Correction"
        yield node, f"{VST}ofTerm", TERM + local(term)
        yield node, f"{VST}changedFrom", literal(proposed)
        yield node, f"{VST}changedTo", literal(value)
