"""Noticing a MetaImage file that is cut short or damaged, about which ITK would only print, if that."""

from pathlib import Path

from vst_annotator.io.volumes.compressed import CUT_SHORT, require_intact

_LAST_FIELD = "ElementDataFile"
_MOST_LINE_BYTES = 2**16


def metaimage_header(path: Path) -> tuple[dict[str, str], int]:
    """The header's fields, and its length in bytes."""
    fields: dict[str, str] = {}
    with path.open("rb") as file:
        while _LAST_FIELD not in fields:
            if not (line := file.readline(_MOST_LINE_BYTES)):
                raise OSError("its header does not end")
            key, _, value = line.decode(errors="replace").partition("=")
            fields[key.strip()] = value.strip()
        return fields, file.tell()


def require_all_voxels(path: Path, voxel_bytes: int) -> None:
    """`voxel_bytes` is the size of all voxels, uncompressed."""
    fields, header_bytes = metaimage_header(path)
    is_local = fields[_LAST_FIELD].upper() == "LOCAL"
    data, start = (path, header_bytes) if is_local else (path.parent / fields[_LAST_FIELD], 0)
    if not data.is_file() or fields.get("BinaryData", "").lower() == "false":
        return  # A list or a pattern of files, or numbers as text, which are left to ITK.
    if fields.get("CompressedData", "").lower() == "true":
        if fields.get("HeaderSize", "0") != "0":
            return  # The data starts elsewhere.
        stored_bytes = require_intact(data, start)
    else:
        stored_bytes = data.stat().st_size - start
    if stored_bytes < voxel_bytes:
        raise OSError(CUT_SHORT)
