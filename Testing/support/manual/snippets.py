"""Finding the fenced blocks of a page, and running them as a reader would.

Blocks in `sh` and `python` run in the order of the page, in one folder. The Python blocks share their names.
A comment on the line before a block changes that:

    <!-- not run: it installs packages -->   The block is passed over, for this reason.
    <!-- file: my-pack/pack.json -->         The block is saved as this file.
    <!-- prints -->                          The last block that ran printed these lines. "..." is any text.

A block that needs a Dask cluster says `$SCHEDULER`, and gets the address of one that is started for it.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass

from support.cohorts import dask_cluster
from support.manual import ROOT

_BLOCK = re.compile(
    r"^(?: *<!-- (?P<mark>[^\n]*) -->\n+)? *```(?P<language>\w*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)
_MARK = re.compile(r"|prints|(not run|file): .+")
_REACHES_OUT = re.compile(r"\b(tcp|tls)://|\bpip (install|download)|\bgit clone|\b(curl|wget) ")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    mark: str
    code: str

    @property
    def runs(self):
        return self.language in ("sh", "python") and not self.mark


def blocks_of(page):
    text = page.read_text("utf-8")
    for found in _BLOCK.finditer(text):
        line = text.count("\n", 0, found.start("code"))
        code = textwrap.dedent(found["code"])
        yield Block(f"{page.name}:{line}", found["language"], found["mark"] or "", code)


def check_form(block):
    assert block.language, f"{block.place}: name the block's language, such as sh, python or text."
    assert _MARK.fullmatch(block.mark), f"{block.place}: the comment before the block is not understood."
    if block.runs:
        assert not _REACHES_OUT.search(block.code), f"{block.place}: a test must not reach another machine."


def run_page(page, folder):
    """Run the page's blocks in the folder, and return the names that its Python defined."""
    blocks = list(blocks_of(page))
    for block in blocks:
        check_form(block)
    names, printed = {}, ""
    for block in blocks:
        if block.runs:
            printed = _run_sh(block, folder) if block.language == "sh" else _run_python(block, folder, names)
        elif block.mark == "prints":
            _check_printed(block, printed)
        elif block.mark.startswith("file: "):
            path = folder / block.mark.removeprefix("file: ")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.code, "utf-8")
    return names


def _run_python(block, folder, names):
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
        exec(compile(block.code, block.place, "exec"), names)
    return output.getvalue()


def _run_sh(block, folder):
    # These make the two commands mean this checkout, whatever else is installed.
    preamble = (
        f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; vst() {{ python -m vst_annotator "$@"; }}'
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT / "VSTAnnotator")}
    with contextlib.ExitStack() as stack:
        if "$SCHEDULER" in block.code:
            environment["SCHEDULER"] = stack.enter_context(dask_cluster()).scheduler_address
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", f"{preamble}\n{block.code}"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
    assert done.returncode == 0, f"{block.place} failed:\n{block.code}\n{done.stdout}"
    return done.stdout


def _check_printed(block, printed):
    words = " ".join(printed.split())
    for line in block.code.splitlines():
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        assert re.search(pattern, words), f"{block.place} shows:\n{line}\nbut this was printed:\n{printed}"
