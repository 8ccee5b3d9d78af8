"""Pseudonyms for patients."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress

from vst_annotator.errors import OutputError

SECRET_VARIABLE = "VST_SITE_SECRET"


def patient_key(patient_id: str) -> str:
    """The same for one patient at one site. Without the site's secret, trying every ID does not undo it."""
    if not patient_id.strip():
        return ""
    return f"P-{pseudonym(patient_id.strip().encode())}"


def pseudonym(name: bytes) -> str:
    return hmac.digest(site_secret().encode(), name, "sha256").hex()[:20]


def site_secret() -> str:
    """From the environment, which lets machines share one, or else from a file that is made at first use."""
    if secret := os.environ.get(SECRET_VARIABLE, "").strip():
        return secret
    from platformdirs import user_config_path

    path = user_config_path("vst-annotator", appauthor=False) / "site-secret"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Linked into place, so that workers who start together all end up with the first one's secret.
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.link(draft.name, path)
        secret = path.read_text("utf-8").strip()
    except (OSError, ValueError) as error:
        raise OutputError(
            f"Cannot keep the site's secret in {path}: {error}. Set {SECRET_VARIABLE}."
        ) from error
    if not secret:
        raise OutputError(f"The site's secret in {path} is empty. Restore it, or set {SECRET_VARIABLE}.")
    return secret
