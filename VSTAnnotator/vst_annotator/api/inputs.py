"""What several calls take alike: a pack, roles, names, a lesion of a case."""

from collections.abc import Iterable, Mapping

from vst_annotator.arguments import checked
from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import ArgumentError
from vst_annotator.files import PathLike
from vst_annotator.packs import storage
from vst_annotator.packs.pack import Pack
from vst_annotator.registry import default_pack

PackLike = PathLike | Pack
Roles = Mapping[str, float | str | Iterable[float | str]] | Iterable[str]
Names = str | Iterable[str]
DEFAULT_PACK = default_pack()


@checked
def load_pack(name_or_path: PackLike) -> Pack:
    """Load a pack, once for many cases. Every call that takes a pack also takes its name or its path.

    Args:
        name_or_path: "liver-ct", "lung-nodule-ct", "radiograph", or a pack's folder. Write "./liver-ct"
            for a folder that has a built-in name.

    Returns:
        The Pack. Its models are read when they are first used.

    Example:
        >>> vst.load_pack("liver-ct").terms["density"].value_names
        ('hypodense', 'isodense', 'hyperdense')
    """
    return name_or_path if isinstance(name_or_path, Pack) else storage.load_pack(name_or_path)


def role_texts(roles: Roles) -> list[str]:
    """As the engine takes them: "ROLE=SEGMENT"."""
    if not isinstance(roles, Mapping):
        return list(roles)
    texts = []
    for role, segments in roles.items():
        listed = segments if isinstance(segments, Iterable) and not isinstance(segments, str) else [segments]
        texts += [f"{role}={segment}" for segment in listed]
    return texts


def require_own(lesion: Lesion, case: Case) -> None:
    if all(lesion.region.digest != own.region.digest for own in case.lesions):
        raise ArgumentError(f"{lesion.id} is not a lesion of {case.id}. Does it belong to another case?")
