"""`vst vocabulary`"""

from pathlib import Path
from typing import Annotated

import typer


def vocabulary(
    ontology: Annotated[Path, typer.Argument(metavar="ONTOLOGY", help="OWL, as RDF/XML or Turtle.")],
    branch: Annotated[str, typer.Argument(metavar="CLASS", help="A class's label, name or IRI.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.csv", help="The vocabulary to write.")
    ],
    term: Annotated[str, typer.Option("--term", help="The term's name. Default: the class's.")] = "",
) -> None:
    """Make a vocabulary from a branch of an ontology: one term, whose values are the classes below."""
    from vst_annotator.files import require_other_file
    from vst_annotator.packs.vocabulary_file import write_vocabulary
    from vst_annotator.reports.rdf.ontology import term_of_branch

    require_other_file(output, [ontology])
    made = term_of_branch(ontology, branch, term.strip())
    write_vocabulary(output, [made])
    print(f'Wrote the term "{made.name}" with {len(made.values)} values to {output}.')
