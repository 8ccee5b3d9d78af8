"""A hash of a report, by which the store knows that it holds this very state.

Stores keep the digests of their reports, so a field that is added to a report must not change them.
"""

import hashlib
from dataclasses import is_dataclass
from functools import cache, lru_cache
from typing import Any

import msgspec

from vst_annotator.packs.vocabulary import Term
from vst_annotator.registry import RENAMED_FIELDS
from vst_annotator.reports.hashes import field_defaults
from vst_annotator.reports.report import Report

# The optional fields that the first release hashed even at their defaults. Others count only once set.
_ALWAYS_HASHED = {
    "Report": "version patient_key phase calibrated mask_hashes answers lesions notes signature "
    "former_lesions former_decisions pairing organ_centre_mm image_hash input_hash",
    "PackInfo": "limits",
    "Term": "scale values codes scope group unit normal translations",
    "Value": "codes broader key translations",
    "Code": "meaning",
    "Answer": "decision out_of_date",
    "Proposal": "values evidence source model probability score runner_up simulated reason",
    "Decision": "values comment bulk out_of_date",
    "Finding": "notes verdict features",
    "Measurements": "slice_count centroid_mm volume_ml area_mm2 long_axis_mm short_axis_mm long_axis "
    "short_axis mean_hu",
    "Verdict": "bulk",
}


def digest(report: Report) -> str:
    fields = msgspec.to_builtins(report, order="deterministic")
    _drop_from_record(report, fields, skip="terms")
    fields["terms"] = _hashed_terms(msgspec.json.encode(report.terms))
    fields["pack"] = {name: fields["pack"][name] for name in ("name", "version", "summary", "limits")}
    if report.signature:
        fields["signature"].pop("seal", None)
    former_names = {present: former for former, present in RENAMED_FIELDS.items()}
    released = {former_names.get(name, name): value for name, value in fields.items()}
    return hashlib.sha256(msgspec.json.encode(released)).hexdigest()


@lru_cache(maxsize=8)
def _hashed_terms(encoded: bytes) -> dict[str, Any]:
    """The vocabulary is the larger part of most reports, and the reports of one pack share it."""
    terms = msgspec.json.decode(encoded, type=dict[str, Term])
    plain: dict[str, Any] = msgspec.to_builtins(terms, order="deterministic")
    _drop_unset_additions(terms, plain)
    return plain


def _drop_unset_additions(value: Any, plain: Any) -> None:
    """`plain` is `value` as dicts and lists, and is changed in place."""
    if isinstance(value, dict):
        for key, item in value.items():
            _drop_unset_additions(item, plain[key])
    elif isinstance(value, tuple):
        for item, plain_item in zip(value, plain, strict=True):
            _drop_unset_additions(item, plain_item)
    elif is_dataclass(value):
        _drop_from_record(value, plain)


def _drop_from_record(record: Any, plain: dict[str, Any], skip: str = "") -> None:
    kind: type = type(record)
    for name, default, is_addition in _fields_of(kind):
        item = getattr(record, name)
        if is_addition and item == default:
            plain.pop(name, None)
        elif item and name != skip and not isinstance(item, (str, float)):
            _drop_unset_additions(item, plain[name])


@cache
def _fields_of(kind: type) -> list[tuple[str, Any, bool]]:
    """Each field's name, its default, and whether it counts only once set."""
    always_hashed = _ALWAYS_HASHED.get(kind.__name__, "").split()
    return [(name, default, name not in always_hashed) for name, default in field_defaults(kind).items()]
