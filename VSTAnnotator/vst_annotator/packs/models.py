"""A pack's trained models, each read when it is first used."""

import hashlib
import re

import msgspec

from vst_annotator.errors import InputError, PackError
from vst_annotator.features.family import family, family_name, present_name
from vst_annotator.learning.model import Model, read_model
from vst_annotator.memo import memoised
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import pack_file, read_manifest

MODEL_RULE = "model.predict"


def model_file(term: str) -> str:
    """Its path within a pack. A name that some file system would refuse or confuse is replaced by a hash."""
    plain = re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9_-]{1,64}", term)
    return f"models/{term if plain else hashlib.sha256(term.encode()).hexdigest()[:16]}.npz"


def learned_terms(pack: Pack) -> tuple[str, ...]:
    return tuple(name for name in pack.terms if pack.manifest.predictors[name].rule == MODEL_RULE)


def model_families(pack: Pack) -> tuple[str, ...]:
    """The families of the features that the pack's models use."""
    names = (name for term in learned_terms(pack) for name in model_of(pack, term).features)
    return tuple(dict.fromkeys(map(family_name, names)))


def model_of(pack: Pack, term: str) -> Model:
    loaded = _loaded_models(pack)
    if term not in loaded:
        loaded[term] = _read(pack, term)
    return loaded[term]


@memoised
def _loaded_models(pack: Pack) -> dict[str, Model]:
    """By term. `model_of` fills it."""
    return {}


def _read(pack: Pack, term: str) -> Model:
    if read_manifest(pack.folder).version != pack.manifest.version:
        raise PackError(f"The pack in {pack.folder} was replaced while in use. Open it again.")
    path = pack_file(pack.folder, model_file(term))
    model = read_model(path)
    model = msgspec.structs.replace(model, features=tuple(map(present_name, model.features)))
    if strays := set(model.values) - set(pack.terms[term].value_names):
        raise PackError(
            f"The model {path} answers {min(strays)!r}, which is not a value of the term {term!r}."
        )
    try:
        known = {name for prefix in set(map(family_name, model.features)) for name in family(prefix).names}
    except InputError:
        known = set()
    if not known.issuperset(model.features):
        raise PackError(f"The model {path} uses features that need a newer VSTAnnotator.")
    return model
