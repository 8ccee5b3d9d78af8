"""What desktop Slicer has and the `slicer-core` wheel lacks. The scene itself is never stood in for."""

import sys
from functools import cache
from types import ModuleType, SimpleNamespace

import slicer


def module(name, **members):
    made = sys.modules.setdefault(name, ModuleType(name))
    for key, value in members.items():
        vars(made).setdefault(key, value)
    if name.startswith("slicer."):
        setattr(slicer, name.removeprefix("slicer."), made)


@cache
def install():
    """Make `qt`, `ctk`, `SampleData` and the rest of `slicer` importable. Real ones that are loaded stay."""
    if "qt" not in sys.modules:
        from support.desktop import pythonqt

        sys.modules["qt"] = pythonqt.start()
    from support.desktop import application, widgets

    for name, members in application.MODULES.items():
        module(name, **members)
    module(
        "ctk", ctkCollapsibleButton=widgets.ctkCollapsibleButton, ctkDICOMIndexer=application.ctkDICOMIndexer
    )
    module(
        "slicer", qMRMLNodeComboBox=widgets.qMRMLNodeComboBox, app=application.app, modules=SimpleNamespace()
    )
    vars(slicer.util).update(application.UTIL)
    slicer.dicomDatabase = application.DicomDatabase()
