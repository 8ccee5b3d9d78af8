"""docs/terms.md, from the built-in packs. Run this file to rewrite that page."""

from itertools import groupby
from pathlib import Path

from vst_annotator import load_pack, registry
from vst_annotator.packs.vocabulary import Scale, Scope

PAGE = Path(__file__).parents[2] / "docs" / "terms.md"
INTRODUCTION = """Generated from the built-in packs by `python Testing/support/term_reference.py`.

# Terms

These are the terms of each built-in pack, with their values, codes, sources and thresholds. A term is
answered only if the checks that it needs have passed. To change a threshold, copy the pack's folder, edit its
`pack.json` and give the copy to `--pack`. [Packs](packs.md) explains the format and the general rules.

A code's prefix names its scheme: RADLEX is RadLex, SCT is SNOMED CT, DCM is DICOM's own, and ONLIRA is the
Ontology of the Liver for Radiology."""
_SCALES = {Scale.ORDINAL: "In order:", Scale.MULTIPLE: "One or more of:"}
_ESTIMATED = "segments."  # These rules read the segments' masks, and estimate them where there are none.


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def codes_text(owner):
    return ", ".join(f"{code.scheme}:{code.value}" for code in owner.codes)


def term_text(term):
    return "<br>".join(filter(None, [f"`{term.name}`", term.label, codes_text(term)]))


def values_text(term):
    if term.scale is Scale.NUMBER:
        return f"A number in {term.unit}" if term.unit else "A number"
    values = [f"{each.name} ({codes_text(each)})" if each.codes else each.name for each in term.values]
    return "<br>".join(filter(None, [_SCALES.get(term.scale), *values]))


def source_text(name, predictor):
    if name in registry.CONCLUSIONS:
        return "Concluded from the report's other answers"
    if predictor.rule.startswith("derived."):
        return f"Needs {predictor.settings['needs']}"
    if predictor.rule == "model.predict":
        return (
            "Learned from model-labelled lesions" if predictor.settings.get("model_labelled") else "Learned"
        )
    kind = "Estimated, unless masks are given" if predictor.rule.startswith(_ESTIMATED) else "Measured"
    return f"{kind} (`{predictor.rule}`)"


def thresholds_text(step):
    numbers = {name: value for name, value in step.settings.items() if type(value) in (int, float)}
    return "<br>".join(f"`{name}` {value:g}" for name, value in numbers.items())


def heading_of(term):
    return term.group or ("The lesion or picture" if term.scope is Scope.LESION else "The whole case")


def term_row(term, predictor):
    source = source_text(term.name, predictor)
    return [
        term_text(term),
        values_text(term),
        source,
        thresholds_text(predictor),
        ", ".join(predictor.needs),
    ]


def pack_blocks(pack):
    manifest = pack.manifest
    yield f"## {manifest.name}"
    yield " ".join([manifest.summary, *manifest.limits])
    if pack.organ:
        roles = ", ".join(f"`{role}`" for role in pack.organ.roles)
        yield f"Its [roles](inputs.md#roles) are {roles}."
    checks = [[name, f"`{check.rule}`", thresholds_text(check)] for name, check in manifest.checks.items()]
    yield table(["Check", "Rule", "Thresholds"], checks)
    for heading, terms in groupby(pack.terms.values(), heading_of):
        yield f"### {heading}"
        rows = [term_row(term, manifest.predictors[term.name]) for term in terms]
        yield table(["Term", "Values", "Source", "Thresholds", "Checks"], rows)


def page():
    blocks = [block for name in registry.PACKS for block in pack_blocks(load_pack(name))]
    return "\n\n".join([INTRODUCTION, *blocks]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
