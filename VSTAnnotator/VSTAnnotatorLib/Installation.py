"""Whether the engine can run in this Slicer, and installing what it lacks, without importing it."""

import importlib
import importlib.util
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError

import slicer.packaging
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from slicer.i18n import tr as _

from VSTAnnotatorLib import Desktop

MODULE_FOLDER = Path(__file__).resolve().parents[1]


class InstallationError(RuntimeError):
    """The engine cannot run. The message says what to do."""


def requirements(extra: str = "") -> list[Requirement]:
    name = f"requirements-{extra}.txt" if extra else "requirements.txt"
    return slicer.packaging.load_requirements(MODULE_FOLDER / "Resources" / name)


def missing(extra: str = "") -> list[Requirement]:
    return [each for each in requirements(extra) if not slicer.packaging.pip_check(each)]


def shadowing() -> str:
    """Slicer appends our folder to `sys.path`, so an engine that pip installed would win over ours."""
    spec = importlib.util.find_spec("vst_annotator")
    if not spec or not spec.origin or Path(spec.origin).resolve().parent == MODULE_FOLDER / "vst_annotator":
        return ""
    return _(
        "Another copy of the engine, in {folder}, hides the one that came with this extension. Enter "
        'slicer.util.pip_uninstall("vst-annotator") in the Python console, and restart Slicer.'
    ).format(folder=Path(spec.origin).parent)


def ensure(extra: str = "") -> None:
    """Install what is missing, if the user agrees. Raises InstallationError if anything still is."""
    if message := shadowing():
        raise InstallationError(message)
    if not (wanted := missing(extra)):
        return
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("\n".join(_pins(wanted)), encoding="utf-8")
        try:
            # The self-test needs the packages in testing mode too, where a question counts as declined.
            slicer.packaging.pip_ensure(
                wanted,
                constraints=constraints,
                requester="VSTAnnotator",
                prompt_install=not Desktop.isTesting(),
                skip_in_testing=False,
            )
            cause = _("Nothing was installed.")
        except CalledProcessError:
            cause = _("The installation failed.")
        except RuntimeError:
            cause = _("Nothing was installed.")
    importlib.invalidate_caches()
    if wanted := missing(extra):
        remedy = _(
            "VSTAnnotator needs {packages}. Without a network, install from wheels as docs/slicer.md shows."
        )
        raise InstallationError(f"{cause} {remedy.format(packages=', '.join(each.name for each in wanted))}")


def _pins(wanted: Sequence[Requirement]) -> list[str]:
    """Every other package at the version that it has, so that pip changes nothing that Slicer relies on."""
    free = {canonicalize_name(each.name) for each in wanted}
    pins: dict[str, str] = {}
    for distribution in metadata.distributions():
        try:
            pin = Requirement(f"{distribution.name}=={distribution.version}")
        except InvalidRequirement:
            continue
        if (name := canonicalize_name(pin.name)) not in free:
            pins.setdefault(name, str(pin))
    return list(pins.values())
