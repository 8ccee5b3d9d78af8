"""Seeded damage to stored files, and a watch on what opening them touches."""

import copy
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "Samples" / "format-1"
ODD = {
    bool: [True, False],
    int: [0, -1, 7, 10**6, 2**62, 10**30],
    float: [0.0, -1.0, 1e-300, 1e6, 1e308, -1e308],
    str: ["", " ", "x", "=", "nan", "-1", "1e308", "../x", "{0}%s", "AAAA", "0001-01-01T00:00:00"],
}


def with_other_bytes(content, random):
    """A few bytes changed, or a stretch lost or repeated."""
    start = random.randrange(len(content))
    stop = start + random.choice([0, 1, 1, 4, 40, len(content)])
    junk = random.choice([b"", b"\0", b"\xff", b'"', b"9", b"-", b"\n", random.randbytes(3)])
    return content[:start] + random.choice([junk, junk, content[start:stop] * 2]) + content[stop:]


def places(tree, path=()):
    """The path to each value in parsed JSON."""
    for key in tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield (*path, key)
        yield from places(tree[key], (*path, key))


def with_other_value(tree, path, random):
    """Still well-formed: the value is odd but of its own type, or it is missing or there twice."""
    owner = tree = copy.deepcopy(tree)
    for key in path[:-1]:
        owner = owner[key]
    value = owner[path[-1]]
    if type(value) in ODD and random.random() < 0.85:
        owner[path[-1]] = random.choice(ODD[type(value)])
    elif isinstance(value, list) and random.random() < 0.7:
        owner[path[-1]] = random.choice([[], value * 2])
    else:
        del owner[path[-1]]
    return tree


_FORBIDDEN = ("socket.", "urllib.", "subprocess.", "os.system", "os.exec", "os.posix_spawn", "pickle.")
_watches = []


def _audit(event, arguments):
    if _watches and event.startswith(_FORBIDDEN):
        _watches[-1].append(event)
        raise PermissionError(event)  # So it never takes place.
    if _watches and event == "open" and isinstance(arguments[0], str | Path):
        _watches[-1].append(Path(arguments[0]))


@cache
def _install():
    sys.addaudithook(_audit)  # It cannot be removed again.


@contextmanager
def touching_only(*allowed):
    """Fail if the block tries the network, a program, a pickle, or a file other than these and code."""
    _install()
    code = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2] / "VSTAnnotator"]
    code += [Path(sys.pycache_prefix)] if sys.pycache_prefix else []
    _watches.append([])
    try:
        yield
    finally:
        touched = _watches.pop()
        strays = [
            one
            for one in touched
            if isinstance(one, str) or not any(map(one.is_relative_to, [*allowed, *code]))
        ]
        assert not strays, strays
