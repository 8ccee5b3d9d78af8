import pytest

pytest.importorskip("slicer")


@pytest.fixture
def scene():
    from support.scenes import Scene

    return Scene()
