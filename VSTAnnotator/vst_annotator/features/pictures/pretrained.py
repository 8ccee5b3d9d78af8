"""Pretrained networks, from the model hub's cache or from a folder. They need the extra `deep`."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from vst_annotator.errors import InputError
from vst_annotator.extras import import_extra

WEIGHTS = "model.safetensors"
_FILES = (WEIGHTS, "config.json")


def deep(module: str) -> ModuleType:
    return import_extra(module, "deep")


@dataclass(frozen=True)
class Pretrained:
    """A feature is fixed under its name, so only the weights with this hash will do."""

    name: str  # On the hub.
    revision: str  # The commit, since a branch may move on to other files.
    sha256: str
    packages: tuple[str, ...] = ()  # Those of the extra that running it needs.

    def prepare(self) -> None:
        """Download it if need be. Only a user who asks for its features does this, never a pack."""
        for package in self.packages:
            deep(package)
        try:
            self._located(download=False)
        except InputError:
            self._located(download=True)

    def folder(self) -> Path:
        folder = self._located(download=False)
        with (folder / WEIGHTS).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise InputError(
                    f"{folder / WEIGHTS} is not the weights of {self.name}. Download them again."
                )
        return folder

    def _located(self, download: bool) -> Path:
        command = f"hf download {self.name} {' '.join(_FILES)} --revision {self.revision}"
        if models := os.environ.get("VST_MODELS"):
            folder = Path(models, self.name.partition("/")[2])
            if not all((folder / name).is_file() for name in _FILES):
                raise InputError(
                    f'VST_MODELS lacks {self.name}. Get it with: {command} --local-dir "{folder}"'
                )
            return folder
        fetch = deep("huggingface_hub").hf_hub_download
        try:
            paths = [
                fetch(self.name, name, revision=self.revision, local_files_only=not download)
                for name in _FILES
            ]
        except OSError as error:
            state = "could not be downloaded" if download else "is not on this machine"
            raise InputError(f"The network {self.name} {state}. Get it with: {command}") from error
        return Path(paths[0]).parent
