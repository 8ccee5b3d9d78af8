"""The docstrings are complete, their examples run, and the pages say what they say."""

import doctest
import inspect

import pytest

import vst_annotator as vst
from support.api_reference import PAGE, argument_texts, page

PUBLIC = {name: getattr(vst, name) for name in vst.__all__}
CALLS = [name for name, public in PUBLIC.items() if inspect.isfunction(public)]


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == page(), "Run: python Testing/support/api_reference.py"


@pytest.mark.parametrize("name", CALLS)
def test_a_call_explains_each_argument(name):
    explained, arguments = (
        list(argument_texts(inspect.getdoc(PUBLIC[name]))),
        inspect.signature(PUBLIC[name]).parameters,
    )
    if name == "evaluate":  # It refers to `train` for those that they share.
        arguments = [each for each in arguments if each not in inspect.signature(vst.train).parameters]
    assert explained == list(arguments)


@pytest.mark.parametrize(
    "name", ["vst", *(name for name in PUBLIC if name in CALLS or ">>>" in PUBLIC[name].__doc__)]
)
def test_the_example_runs_and_prints_what_it_shows(name, case, report):
    names = {"vst": vst, "case": case, "report": report}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC.get(name, vst)), names, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted
    assert not failed
