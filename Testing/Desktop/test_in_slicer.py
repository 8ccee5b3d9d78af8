"""The module in the real application. Set VST_SLICER to Slicer's launcher.

Each file of checks runs in a Slicer of its own, with temporary settings and a temporary DICOM database.
The module's packages are installed into that Slicer if it lacks them.
"""

import os
import shutil
import subprocess
import tarfile
from importlib import metadata
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INSIDE = Path(__file__).with_name("inside")
# These run on the stand-in too, so that CI holds what it can.
SHARED = [
    ROOT / "Testing" / "Panel" / name
    for name in (
        "test_adding.py",
        "test_display.py",
        "test_follow_up.py",
        "test_report_tab.py",
        "test_scene_changes.py",
    )
]
CHECKS = [*sorted(INSIDE.glob("check_*.py")), *SHARED]
LOADS_THE_MODULE_ITSELF = "check_late_loading.py"
PYTEST_PACKAGES = ("pytest", "pluggy", "iniconfig", "pygments")


@pytest.fixture(scope="module")
def launcher():
    if not os.environ.get("VST_SLICER"):
        pytest.skip("VST_SLICER does not name a Slicer.")
    return Path(os.environ["VST_SLICER"])


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Slicer gets a copy of pytest, which is pure Python, and none of this environment's other packages."""
    folder = tmp_path_factory.mktemp("pytest")
    for name in PYTEST_PACKAGES:
        for file in metadata.files(name):
            if ".." not in file.parts and file.suffix != ".pyc":
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file.locate(), folder / file)
    ours = ("PYTHONPATH", "PYTHONHOME", "QT_QPA_PLATFORM", "QT_PLUGIN_PATH")
    kept = {name: value for name, value in os.environ.items() if name not in ours}
    return kept | {"VST_PYTEST": str(folder)}


def test_the_extension_builds_passes_its_ctest_and_is_packed_with_its_licence(
    launcher, environment, tmp_path
):
    if not (launcher.parent / "SlicerConfig.cmake").exists():
        pytest.skip("Only a Slicer that was built from source can build extensions.")
    for command in (
        ["cmake", ROOT, f"-DSlicer_DIR={launcher.parent}", "-DCMAKE_BUILD_TYPE=Release"],
        ["cmake", "--build", "."],
        ["ctest", "--output-on-failure", "--no-tests=error"],
        ["cpack", "-G", "TGZ"],
    ):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=1200)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as package:
        assert {"LICENSE", "VSTAnnotator.py", "pack.json"} <= {Path(name).name for name in package.getnames()}


@pytest.mark.parametrize("check", CHECKS, ids=lambda path: path.stem)
def test_inside_slicer(launcher, environment, check, tmp_path):
    command = [launcher, "--no-splash", "--testing", "--python-script", INSIDE / "run.py"]
    if check.name != LOADS_THE_MODULE_ITSELF:
        command += ["--additional-module-paths", ROOT / "VSTAnnotator"]
    log = tmp_path / "pytest.txt"
    wanted = {"VST_CHECK": str(check), "VST_INSIDE": str(INSIDE), "VST_LOG": str(log)}
    done = subprocess.run(command, env=environment | wanted, cwd=tmp_path, capture_output=True, timeout=1200)
    told = log.read_text("utf-8") if log.exists() else ""
    print(told)
    assert (done.returncode, " passed" in told) == (0, True), told or done.stderr.decode(errors="replace")
