"""Every snippet of the manual runs as written. See support/manual/snippets.py for those that cannot."""

import pytest

from support.manual import DOCS, integrator, radiologist, researcher
from support.manual.files import liver_files
from support.manual.snippets import blocks_of, run_page

FILES = radiologist.FILES | researcher.FILES | integrator.FILES
PAGES = sorted(page.name for page in DOCS.glob("*.md") if any(blocks_of(page)))


@pytest.mark.parametrize("page", PAGES)
def test_the_page_runs_as_written(page, tmp_path):
    for write_files in FILES.get(page, [liver_files]):
        write_files(tmp_path)
    run_page(DOCS / page, tmp_path)


def run_text(text, folder):
    (page := folder / "page.md").write_text(text, "utf-8")
    return run_page(page, folder)


def test_blocks_share_a_folder_and_names_and_marks_are_followed(tmp_path):
    text = (
        "<!-- file: in/a.csv -->\n```csv\n7\n```\n"
        "1. In a list:\n\n   ```sh\n   cp in/a.csv b.csv\n   ```\n"
        "```python\nnumber = int(open('b.csv').read())\n```\n"
        "<!-- not run: it would fail -->\n```sh\nfalse\n```\n"
        "```python\nprint('twice', number, 'is', twice := 2 * number)\n```\n"
        "<!-- prints -->\n```text\ntwice ... 14\n```\n"
    )
    assert run_text(text, tmp_path)["twice"] == 14


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nfalse\ntrue\n```", "page.md:1 failed"),
        ("```\nvst demo\n```", "name the block's language"),
        ("<!-- not run -->\n```sh\ntrue\n```", "not understood"),
        ("```sh\necho pip install\n```", "must not reach another machine"),
        ("```sh\necho 1\n```\n<!-- prints -->\n```text\n2\n```", "but this was printed"),
    ],
)
def test_a_wrong_page_fails(text, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        run_text(text, tmp_path)
