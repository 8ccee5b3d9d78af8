"""What must hold before the lung's pack answers."""

from vst_annotator.errors import NotAssessable
from vst_annotator.packs.subject import Subject


def in_lung(subject: Subject, most_hu: float = -150) -> None:
    """A tenth of the surroundings is enough, as a nodule may lie deep in the chest wall or the hilum."""
    if (darkest_hu := subject.features["surround_p10"]) > most_hu:
        raise NotAssessable(
            f"No lung lies beside the lesion: its darkest surroundings measure {darkest_hu:.0f} HU."
        )


RULES = (in_lung,)
