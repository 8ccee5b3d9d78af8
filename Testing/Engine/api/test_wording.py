import pytest

from vst_annotator.cli.wording import in_command_terms


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Give `pixel_mm`.", "Give --pixel-mm."),
        ("`split=False`", "--no-split"),
        ("`learner='pca-forest'`", "--learner pca-forest"),
        ("`terms=['margin', 'shape']`", "--terms margin,shape"),
        ("`roles={'liver': 1, 'lesion': 2}`", "--role liver=1 --role lesion=2"),
        ('`roles={"lesion": "*"}` or `series=3`', "--role 'lesion=*' or --series 3"),
        ("Is `vst index` running on `a=b c`?", "Is `vst index` running on `a=b c`?"),
    ],
)
def test_an_argument_becomes_its_option(python, command):
    assert in_command_terms(python) == command
