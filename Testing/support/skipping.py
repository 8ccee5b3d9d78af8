"""What a test does when its data or an outside program is missing."""

import os

import pytest


def skip_outside_ci(reason):
    """CI installs everything, so there the test fails instead."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
