"""Starting and ending the process quickly: on a small case, that is most of a command's time."""

import atexit
import gc
import importlib.util
import sys
from importlib import import_module


def spare_collections() -> None:
    """Importing the libraries makes a few hundred thousand lasting objects, which need no rescanning."""
    gc.set_threshold(500_000, 2, 2)
    atexit.register(gc.freeze)


def defer_unused_modules() -> None:
    """`scipy.ndimage` loads these, which takes 0.15 s. With this, each loads when it is first used."""
    for name in ("numpy.f2py", "numpy.testing", "numpy.polynomial", "scipy.special"):
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            package, _, attribute = name.partition(".")
            setattr(import_module(package), attribute, module)
