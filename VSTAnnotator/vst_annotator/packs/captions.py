"""A TABLE of images with keywords or captions, from which a learner's keyword generator is trained."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vst_annotator.errors import InputError
from vst_annotator.features.family import family_name
from vst_annotator.io.tables.table import read_table
from vst_annotator.learning.keywords import Captioned
from vst_annotator.learning.learners import find_learner
from vst_annotator.learning.learners.multimodal import Multimodal
from vst_annotator.packs.examples import Example, Mapper, examples_of_rows
from vst_annotator.packs.problems import Recipe

COLUMNS = ("keywords", "caption")


def with_keywords(recipe: Recipe, table: Path, examples: Sequence[Example], map_rows: Mapper = map) -> Recipe:
    """The recipe with a generator that never sees the text of any image among `examples`."""
    learner = find_learner(recipe.learner)
    if not isinstance(learner, Multimodal):
        raise InputError(f"The learner {recipe.learner} uses no keywords. Choose pca-forest or pca-svm.")
    rows = read_table(table)
    if not (columns := [name for name in COLUMNS if rows[0].has(name)]):
        raise InputError(f'{table} has no column "keywords" and no column "caption".')
    families = sorted(set(map(family_name, set().union(*(example.features for example in examples)))))
    # Equal features find a copy under another name too.
    scored = {_fingerprint(example) for example in examples}
    captioned = [
        Captioned(one.features, " ".join(text for texts in one.labels.values() for text in texts))
        for one in examples_of_rows(rows, columns, families, table=table.name, map_rows=map_rows)
        if _fingerprint(one) not in scored
    ]
    if not captioned:
        raise InputError(f"{table} has text only for the training images. Add other images with text.")
    return replace(recipe, configured=replace(learner, captioned=captioned))


def _fingerprint(example: Example) -> int:
    return hash(frozenset(example.features.items()))
