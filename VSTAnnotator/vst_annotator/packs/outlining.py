"""The learned outliner that a pack may hold."""

from pathlib import Path

import numpy as np

from vst_annotator.errors import PackError
from vst_annotator.learning.arrays import read_npz
from vst_annotator.outlines.refining import Outliner
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Pack
from vst_annotator.packs.storage import pack_file

OUTLINER_FILE = "models/outliner.field.npz"  # No term's model has a dot in its name.
# Measures, and proposes nothing. Its folder holds no models.
NO_PACK = Pack(Manifest(PACK_FORMAT, "none", "", "", {}), {}, Path(__file__).parent)


def outliner_of(pack: Pack | None) -> Outliner | None:
    if pack is None or not (pack.folder / OUTLINER_FILE).exists():
        return None
    path = pack_file(pack.folder, OUTLINER_FILE)
    outliner = read_npz(path, Outliner)
    try:
        outliner.blocks.classifier(np.zeros((1, 7))).reshape(1)
    except (ValueError, IndexError) as error:
        raise PackError(f"The outliner {path} is damaged: {error}. Copy or train the pack again.") from error
    return outliner
