import runpy
from pathlib import Path

import pytest

import vst_annotator

PACKAGE = Path(vst_annotator.__file__).parent
MODELS = Path(__file__).parents[1] / "Models"
BUILDERS = sorted([*MODELS.glob("*.py"), *MODELS.glob("*/build.py")])


@pytest.fixture(scope="module")
def targets():
    """By builder, the file or folder that it writes."""
    modules = {path: runpy.run_path(str(path)) for path in BUILDERS}
    assert all(callable(module["main"]) for module in modules.values())
    return {path: module["WRITES"] for path, module in modules.items()}


@pytest.mark.parametrize("model", sorted(PACKAGE.rglob("*.np[yz]")), ids=lambda path: path.name)
def test_a_shipped_model_has_one_builder(model, targets):
    """A builder that names the file comes before one that names its folder."""
    of_file = [builder for builder, target in targets.items() if model == target]
    of_folder = [builder for builder, target in targets.items() if target in model.parents]
    assert len(of_file or of_folder) == 1


def test_every_builder_writes_something_that_ships(targets):
    assert targets
    assert all(target.exists() and target.is_relative_to(PACKAGE) for target in targets.values())
