"""The module and the stand-ins use only what desktop Slicer 5.12 offers. The wheel has more."""

import ast
import inspect
import json
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from support.desktop import application, views, widgets
from VSTAnnotatorLib.Installation import MODULE_FOLDER

SOURCES = [MODULE_FOLDER / "VSTAnnotator.py", *sorted((MODULE_FOLDER / "VSTAnnotatorLib").rglob("*.py"))]
DESKTOP_ONLY = ("slicer.app", "slicer.modules", "slicer.mrmlScene", "slicer.dicomDatabase", "slicer.util")
# The list leaves these out. Testing/Desktop uses them in the real application.
UNLISTED = {
    "slicer.app.clipboard",
    "slicer.app.testingEnabled",
    "slicer.qSlicerSubjectHierarchyScriptedPlugin",
}


@pytest.fixture(scope="module")
def names(data):
    return json.loads((data / "slicer-5.12.3-names.json").read_text())


def members(names, qt_class, kinds=("properties", "signals", "callable")):
    entry = names["qt_classes"].get(qt_class)
    return (
        {name for kind in kinds for name in entry[kind]} | members(names, entry["base"], kinds)
        if entry
        else set()
    )


def exists(names, dotted):
    root, second, *rest = dotted.split(".")
    module, inner = (root, [second, *rest]) if root == "SampleData" else (f"{root}.{second}", rest)
    if listed := names["python"].get(module):
        return not inner or (inner[0] in listed and (len(inner) == 1 or inner[1] in listed[inner[0]]))
    if second == "app" and rest:
        return rest[0] in members(names, "qSlicerApplication")
    return second in (
        *names["vtk_classes"],
        *names["qt_classes"],
        "app",
        "modules",
        "mrmlScene",
        "dicomDatabase",
    )


def uses(source):
    """Each dotted name of Slicer's, with the keywords that it is called with."""
    for node in ast.walk(ast.parse(source)):
        target = node.func if isinstance(node, ast.Call) else node
        if isinstance(target, ast.Attribute) and re.fullmatch(
            r"(slicer|ctk|SampleData)(\.\w+)+", ast.unparse(target)
        ):
            yield ast.unparse(target), [each.arg for each in getattr(node, "keywords", ())]
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("slicer"):
            yield from ((f"{node.module}.{each.name}", []) for each in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"vtkMRML\w+Node", str(node.value)):
            yield f"slicer.{node.value}", []


def unknown(names, source):
    for dotted, keywords in uses(source):
        module, _, function = dotted.rpartition(".")
        parameters = names["python"].get(module, {}).get(function, keywords)
        if not (dotted in UNLISTED or exists(names, dotted)) or not set(keywords) <= set(parameters):
            yield dotted


def test_the_module_uses_only_names_of_the_desktop(names):
    assert {
        path.name: found for path in SOURCES if (found := set(unknown(names, path.read_text("utf-8"))))
    } == {}


@pytest.mark.parametrize(
    "line",
    [
        "slicer.util.selectModules('x')",
        "slicer.util.selectModule(name='x')",
        "slicer.vtkSlicerSegmentEditorLogics()",
        "scene.AddNewNodeByClass('vtkMRMLSegmentsNode')",
        "slicer.app.layoutsManager()",
        "from slicer.packaging import ensure",
    ],
)
def test_the_check_notices_a_wrong_name(names, line):
    assert list(unknown(names, line))


def test_the_application_is_used_in_one_folder():
    users = {
        path.parent.name
        for path in SOURCES
        for dotted, _ in uses(path.read_text("utf-8"))
        if dotted.startswith(DESKTOP_ONLY)
    }
    assert users == {"Desktop"}


def public(owner):
    return {name for name in vars(owner) if name[0].islower()} - {"connect"}


def test_the_stand_in_widgets_offer_nothing_that_the_real_ones_lack(names):
    real = {
        "ctkCollapsibleButton": widgets.ctkCollapsibleButton,
        "qMRMLNodeComboBox": widgets.qMRMLNodeComboBox,
        "qMRMLSegmentEditorWidget": application.qMRMLSegmentEditorWidget,
        "qMRMLLayoutManager": views.qMRMLLayoutManager,
        "ctkDICOMDatabase": application.DicomDatabase,
    }
    extra = {name: public(stand_in) - members(names, name) for name, stand_in in real.items()}
    extra["ctkCollapsibleButton"].remove("text")  # It has this from QAbstractButton.
    assert not any(extra.values()), extra
    assert "currentNodeChanged" in members(names, "qMRMLNodeComboBox", ["signals"])


def test_the_stand_in_functions_offer_nothing_that_the_real_ones_lack(names):
    for module, offered in (application.MODULES | {"slicer.util": application.UTIL}).items():
        for name, member in offered.items():
            ours = public(member) if inspect.isclass(member) else set(inspect.signature(member).parameters)
            assert ours <= set(names["python"][module][name]), name


def test_no_function_hides_the_translation_function():
    """A loop over `_` would make every `_("text")` in its function fail."""
    for path in SOURCES:
        tree = ast.parse(path.read_text("utf-8"))
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            contexts = {
                type(node.ctx) for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == "_"
            }
            assert len(contexts) < 2, (Path(path).name, function.name)


def test_no_two_files_of_the_module_import_each_other():
    imports = {}
    for path in SOURCES[1:]:
        name = ".".join(path.relative_to(MODULE_FOLDER).with_suffix("").parts).removesuffix(".__init__")
        statements = [
            node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.ImportFrom)
        ]
        imports[name] = {
            each
            for node in statements
            for alias in node.names
            for each in (node.module, f"{node.module}.{alias.name}")
        }
    assert len(list(TopologicalSorter(imports).static_order())) > len(imports)
