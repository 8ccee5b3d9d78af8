"""A hash of a report, by which the store knows that it holds this very state.

Stores keep the digests of their reports, so a field that is added to a report must not change them.
"""

import hashlib
from dataclasses import is_dataclass
from typing import Any

import msgspec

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
    _drop_unset_additions(report, fields)
    fields["pack"] = {name: fields["pack"][name] for name in ("name", "version", "summary", "limits")}
    if report.signature:
        fields["signature"].pop("seal", None)
    former_names = {present: former for former, present in RENAMED_FIELDS.items()}
    released = {former_names.get(name, name): value for name, value in fields.items()}
    return hashlib.sha256(msgspec.json.encode(released)).hexdigest()


def _drop_unset_additions(value: Any, plain: Any) -> None:
    """`plain` is `value` as dicts and lists, and is changed in place."""
    if isinstance(value, dict):
        for key, item in value.items():
            _drop_unset_additions(item, plain[key])
    elif isinstance(value, tuple):
        for item, plain_item in zip(value, plain, strict=True):
            _drop_unset_additions(item, plain_item)
    elif is_dataclass(value):
        kind: type = type(value)
        always_hashed = _ALWAYS_HASHED.get(kind.__name__, "").split()
        for name, default in field_defaults(kind).items():
            item = getattr(value, name)
            if name not in always_hashed and item == default:
                plain.pop(name, None)
            elif item and not isinstance(item, str | float):
                _drop_unset_additions(item, plain[name])
