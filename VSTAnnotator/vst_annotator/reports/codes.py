"""The public codes under which exports state a report's values and its site."""

from vst_annotator.case.organ_type import known_organs
from vst_annotator.packs.vocabulary import Code, Term, Value, site_code
from vst_annotator.registry import CORRECTED_CODES
from vst_annotator.reports.report import Report


def value_codes(term: Term, value: Value) -> list[Code]:
    """A stored report or a copied pack may hold a code that has since been corrected or withdrawn."""
    codes = []
    for code in value.codes:
        key = (term.name, code.scheme, code.value)
        if key not in CORRECTED_CODES:
            codes.append(code)
        elif corrected := CORRECTED_CODES[key]:
            codes.append(Code(code.scheme, *corrected))
    return codes


def site_of(report: Report) -> Code | None:
    """The organ that the report's pack declares. Failing that, one that its name or the masks speak of."""
    if report.pack.site:
        return report.pack.site
    words = report.pack.name.lower().replace("_", "-").split("-")
    named = [
        organ for names in (words, report.mask_hashes) for organ in known_organs() if organ.name in names
    ]
    return site_code(named[0]) if named else None
