"""The core knows no organ: each registers what it brings."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import vst_annotator
from vst_annotator import registry

ENGINE = Path(vst_annotator.__file__).parent
# These put the core and the organs together.
OUTSIDE_THE_CORE = {"organs", "cli", "api", "__init__.py"}
CORE_FILES = [
    path
    for path in sorted(ENGINE.rglob("*"))
    if path.relative_to(ENGINE).parts[0] not in OUTSIDE_THE_CORE
    and path.is_file()
    and path.suffix not in (".npz", ".pyc")
]
# "Portal" alone is also a contrast phase, which any organ may be scanned in.
LIVER_WORDS = r"(?<!de)(?<!s)liver|hepat|couinaud|onlira|gall ?bladder|steatos|caudate|portal.vein|\blits\b"


def lines_with(pattern):
    return [
        f"{path.relative_to(ENGINE)}:{number}: {line.strip()}"
        for path in CORE_FILES
        for number, line in enumerate([path.name, *path.read_text("utf-8").splitlines()])
        if re.search(pattern, line, re.IGNORECASE)
    ]


def test_the_core_does_not_speak_of_the_liver():
    assert len(CORE_FILES) > 200
    assert lines_with(LIVER_WORDS) == []


def test_the_core_names_no_module_of_an_organ_even_in_a_string():
    assert lines_with(r"\borgans[./](liver|lung|radiograph|biopsy)|vst_annotator[./]organs") == []


@pytest.mark.parametrize("first", ["registry", "case.case", "features.family", "organs.liver.roles"])
def test_whichever_module_is_imported_first_the_organs_are_registered(first):
    program = f"import vst_annotator.{first}; from vst_annotator.registry import *; print(*PACKS, *RULES)"
    assert {"liver-ct", "lung-nodule-ct", "radiograph", "density", "checks.in_lung"} <= set(run(program))


def test_registering_imports_nothing_that_an_organ_brings():
    loaded = run("import sys, vst_annotator; print(*sys.modules)")
    assert [name for name in loaded if re.match(r"vst_annotator\.organs\.\w+\.|numpy", name)] == []


def run(program):
    environment = os.environ | {"PYTHONPATH": str(ENGINE.parent)}
    return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True).split()


def test_every_registered_address_leads_somewhere():
    for package in ("features", "packs.rules"):  # They register the core's own entries.
        import_module(f"vst_annotator.{package}")
    registries = [each for each in vars(registry).values() if isinstance(each, registry.Registry)]
    assert all(entry for each in registries for entry in each.values())
    assert [name for name, family in registry.FAMILIES.items() if family.name != name] == []


def test_a_name_cannot_be_registered_twice():
    with pytest.raises(ValueError, match=r"'density', which vst_annotator\.organs\.liver has taken"):
        registry.RULES.add("another", {"density": "rules:RULES"})
