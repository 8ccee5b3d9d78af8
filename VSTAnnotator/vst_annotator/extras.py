"""The one place where optional packages are imported."""

from importlib import import_module
from types import ModuleType

from vst_annotator.errors import VSTError


class MissingExtra(VSTError):
    """An optional package is not installed. The panel offers to install the `extra`."""

    def __init__(self, module: str, extra: str) -> None:
        super().__init__(module, extra)
        self.module, self.extra = module, extra

    def __str__(self) -> str:
        return (
            f"This needs the optional package {self.module.partition('.')[0]}. "
            f'Install it with: python -m pip install "vst-annotator[{self.extra}]"'
        )


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, which the distribution's `extra` installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtra(module, extra) from error
