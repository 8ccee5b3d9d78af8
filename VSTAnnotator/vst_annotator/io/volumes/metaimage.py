"""Noticing a MetaImage file that is cut short, about which ITK would print to the process's own streams."""

from pathlib import Path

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
    if fields[_LAST_FIELD].upper() == "LOCAL":
        stored_bytes = path.stat().st_size - header_bytes
    elif (data := path.parent / fields[_LAST_FIELD]).is_file():
        stored_bytes = data.stat().st_size
    else:
        return  # A list or a pattern of files, which is left to ITK.
    if fields.get("CompressedData", "").lower() == "true":
        stated = fields.get("CompressedDataSize", "")
        voxel_bytes = int(stated) if stated.isdecimal() else 0
    if fields.get("BinaryData", "").lower() != "false" and stored_bytes < voxel_bytes:
        raise OSError("it ends before its last voxel")
