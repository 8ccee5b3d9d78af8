"""What Slicer's extension build and catalog need."""

import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
MODULE = ROOT / "VSTAnnotator"
BUNDLED = {
    "highdicom": "0.27.0",
    "numpy": "2.4.6",
    "pillow": "12.2.0",
    "pydicom": "3.0.2",
    "scipy": "1.17.1",
    "SimpleITK": "2.5.5",
}
PANEL_ONLY = {Requirement("psutil>=6")}
# Stands in for Slicer's CMake package, and writes down what the module asks it to install.
SLICER_CONFIG = """
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} ${CMAKE_CURRENT_LIST_DIR}/empty.cmake)
endforeach()
macro(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  file(WRITE ${CMAKE_BINARY_DIR}/${MY_NAME}.txt "${MY_SCRIPTS}\\n${MY_RESOURCES}")
endmacro()
"""


def listed(name):
    lines = (MODULE / "Resources" / name).read_text().splitlines()
    return {Requirement(line) for line in lines if line and not line.startswith("#")}


def test_requirements_txt_holds_the_engine_s_dependencies_that_slicer_lacks():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = set(map(Requirement, project["dependencies"]))
    assert listed("requirements.txt") == {each for each in needed if each.name not in BUNDLED} | PANEL_ONLY
    assert all(BUNDLED[each.name] in each.specifier for each in needed if each.name in BUNDLED)
    assert listed("requirements-deep.txt") == set(map(Requirement, project["optional-dependencies"]["deep"]))


def test_cmake_installs_every_file_of_the_module(tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("CMake is not installed.")
    (tmp_path / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (tmp_path / "empty.cmake").touch()
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DSlicer_DIR={tmp_path}"], check=True)
    scripts, resources = (
        set(line.split(";")) for line in (tmp_path / "build" / "VSTAnnotator.txt").read_text().splitlines()
    )
    files = {path.relative_to(MODULE).as_posix() for path in MODULE.rglob("*") if path.is_file()}
    files = {name for name in files if not re.search(r"__pycache__|(^|/)\.", name)} - {"CMakeLists.txt"}
    assert scripts == {name for name in files if name.endswith(".py")}
    assert resources == files - scripts


def test_the_module_folder_holds_one_script_as_slicer_loads_each_as_a_module():
    assert [path.name for path in MODULE.glob("*.py")] == ["VSTAnnotator.py"]


def test_the_catalog_entry_fits_the_project_and_its_pictures_exist():
    cmake = (ROOT / "CMakeLists.txt").read_text()
    (name,) = re.findall(r"project\((\w+)\)", cmake)
    assert {"$schema", "category", "scm_url"} <= json.loads(
        (ROOT / "Resources" / f"{name}.json").read_text()
    ).keys()
    pictures = re.findall(r"/raw/main/(\S+?\.png)", cmake)
    assert [(ROOT / picture).is_file() for picture in pictures] == [True, True]
