"""What the first release stored still opens whole. The pack's and the scene's tests are with their kind."""

from dataclasses import replace

import msgspec
import pytest

from support.damage import SAMPLES
from vst_annotator.reading.autosave import Autosave
from vst_annotator.reports.formats import read_report
from vst_annotator.reports.report import Judgement, Status


def holds(now, stored):
    """Whether all that was stored is still there; a later release may have added fields."""
    if isinstance(stored, dict):
        return all(key in now and holds(now[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize("extension", [".json", ".ttl", ".rdf", ".jsonld", ".dcm"])
def test_a_signed_report_opens_with_all_its_fields(extension):
    report = read_report(SAMPLES / f"report{extension}")
    assert holds(msgspec.to_builtins(report), msgspec.json.decode((SAMPLES / "report.json").read_bytes()))
    large, small = report.lesions
    assert (report.case_id, report.signature.reader) == ("Läsion 肝", "Reader A")
    assert [large.answers[term].value for term in ("density", "shape", "contents")] == [
        "hypodense",
        "ovoid",
        "fat|gas",
    ]
    assert large.answers["contents"].decision.comment == 'a/"b" <i>\n=1+1'
    assert [former.decision.reader for former in report.former_decisions] == ["Reader B"]
    assert small.answers["shape"].status is Status.CANNOT_ASSESS
    assert small.verdict.judgement is Judgement.NOT_A_LESION
    assert all(lesion.outline.region().digest == lesion.mask_hash for lesion in report.lesions)


def test_an_autosave_gives_the_work_up_to_the_signature():
    signed, recovered = (
        read_report(SAMPLES / "report.json"),
        Autosave(SAMPLES / "autosave").recover("Läsion 肝"),
    )
    # Features are added on signing.
    lesions = tuple(replace(lesion, features={}) for lesion in signed.lesions)
    assert recovered == replace(signed, signature=None, lesions=lesions)
