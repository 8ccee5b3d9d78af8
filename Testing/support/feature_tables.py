"""The tables of docs/feature-reference.md, from the declarations. Run this file to rewrite that page."""

import re
from pathlib import Path

from vst_annotator.features import FAMILY_SETS
from vst_annotator.features.family import family
from vst_annotator.registry import FAMILIES

PAGE = Path(__file__).parents[2] / "docs" / "feature-reference.md"
_SERIES = 4  # Features that differ only in their numbers share a row, from this many.


def page():
    lines = [
        "Generated from the families' declarations by `python Testing/support/feature_tables.py`.",
        "",
        "# Feature reference",
        "",
        "[Features](features.md) says how to extract these.",
        "A row for a numbered series gives the meaning of its first feature.",
        "",
        "| Set | Families | Values |",
        "|---|---|---|",
    ]
    for name, members in FAMILY_SETS.items():
        lines.append(f"| `{name}` | {', '.join(members)} | {sum(len(family(m).names) for m in members)} |")
    # The general families come before the organs' own.
    for declared in map(family, sorted(FAMILIES, key=FAMILIES.package_of)):
        lines += ["", f"## {declared.name}", "", f"{declared.summary} Values: {len(declared.names)}.", ""]
        lines += ["| Feature | Meaning | Unit |", "|---|---|---|", *_rows(declared)]
    return "\n".join(lines) + "\n"


def _rows(declared):
    groups = {}
    for name, feature in zip(declared.names, declared.features, strict=True):
        groups.setdefault(re.sub(r"\d+", "", name), []).append((f"`{name}`", feature))
    for group in groups.values():
        if len(group) >= _SERIES:
            group = [(f"{group[0][0]} … {group[-1][0]} ({len(group)})", group[0][1])]
        yield from (f"| {name} | {feature.meaning} | {feature.unit} |" for name, feature in group)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
