"""`vst vocabulary`"""

from pathlib import Path

import click

from vst_annotator.cli import options


@click.command
@click.argument("ontology", type=options.PATH, help="OWL, as RDF/XML or Turtle.")
@click.argument("branch", metavar="CLASS", help="A class's label, name or IRI.")
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.csv", help="The vocabulary to write."
)
@click.option("--term", default="", show_default=False, help="The term's name. Default: the class's.")
def vocabulary(ontology: Path, branch: str, output: Path, term: str) -> None:
    """Make a vocabulary from a branch of an ontology: one term, whose values are the classes below."""
    from vst_annotator.files import require_other_file
    from vst_annotator.packs.vocabulary_file import write_vocabulary
    from vst_annotator.reports.rdf.ontology import term_of_branch

    require_other_file(output, [ontology])
    made = term_of_branch(ontology, branch, term.strip())
    write_vocabulary(output, [made])
    print(f'Wrote the term "{made.name}" with {len(made.values)} values to {output}.')
