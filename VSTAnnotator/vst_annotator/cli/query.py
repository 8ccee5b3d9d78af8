"""`vst query`"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import options
from vst_annotator.cli.results import MOST_ROWS, show_results
from vst_annotator.errors import InputError

_WAITING = "Waiting for `vst index` to finish with the store."


@click.command
@options.store
@click.argument(
    "words",
    nargs=-1,
    metavar="[QUERY]",
    help='Plain words ("hypodense, segment VII, over 20 mm, confirmed by a reader"), SPARQL, or a file '
    "of SPARQL (.rq, .sparql).",
)
@click.option(
    "--example",
    metavar="NAME",
    help="Run an example query. The command lists them if it is given nothing to run.",
)
@click.option("--terms", is_flag=True, help="List the terms and values that the store knows.")
@click.option("--show-sparql", is_flag=True, help="Print the query; do not run it.")
@options.csv_file
@options.as_csv
def query(
    store: Path,
    words: tuple[str, ...],
    example: str | None,
    terms: bool,
    show_sparql: bool,
    output: Path | None,
    as_csv: bool,
) -> None:
    """Search a store's lesions, in plain words or in SPARQL."""
    from vst_annotator.cohort.store.database import open_store, vocabularies
    from vst_annotator.cohort.store.locking import locked
    from vst_annotator.cohort.store.queries import run_query

    with _ended_by_ctrl_c(), locked(store, on_wait=partial(click.echo, _WAITING, err=True)):
        opened = open_store(store)
        if terms:
            known = [term for vocabulary in vocabularies(opened) for term in vocabulary.values()]
            listed = dict.fromkeys((term.name, ", ".join(term.value_names) or term.unit) for term in known)
            rows = ({"term": name, "values": values} for name, values in listed)
            show_results(("term", "values"), rows, output, as_csv, most_rows=None)
            return
        text = " ".join(words)
        sparql, total = _example(example) if example or not words else _sparql(text), None
        if sparql is None:
            sparql, total = _search(text, opened, is_brief=not (output or as_csv or show_sparql))
        if show_sparql:
            click.echo(sparql)
        else:
            results = run_query(opened, sparql)
            show_results(results.columns, results.rows, output, as_csv, total=total)


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Python would hear Ctrl+C only between Oxigraph's rows. A query changes nothing, so it may just end."""
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _example(name: str | None) -> str:
    from vst_annotator.cohort.store.queries import EXAMPLES

    texts = {key: path.read_text("utf-8") for key, path in EXAMPLES.items()}
    if name not in texts:
        titles = [f"  {key:22}{text.splitlines()[0].lstrip('# ')}" for key, text in texts.items()]
        raise InputError("\n".join(["Give a QUERY, or one of these with --example:", *titles]))
    return texts[name]


def _sparql(text: str) -> str | None:
    from vst_annotator.cohort.store.queries import is_sparql

    if is_sparql(text):
        return text
    if text.lower().endswith((".rq", ".sparql")):
        try:
            return Path(text).read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"Cannot read {text} as UTF-8 text: {error}.") from error
    return None


def _search(text: str, store: Any, is_brief: bool) -> tuple[str, int | None]:
    """The query. For the terminal it fills in only the rows that are shown, and the rest are counted."""
    from vst_annotator.cohort.store.database import vocabularies
    from vst_annotator.cohort.store.queries import run_query
    from vst_annotator.cohort.store.search import parse_search
    from vst_annotator.cohort.store.search_sparql import count_sparql, to_sparql

    search = parse_search(text, vocabularies(store))
    click.echo(f"Searching for {search}", err=True)
    if not is_brief:
        return to_sparql(search), None
    (counted,) = run_query(store, count_sparql(search)).rows
    return to_sparql(search, MOST_ROWS), int(counted["rows"])
