"""Pseudonyms for patients, and the shift of their dates."""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from datetime import timedelta

from vst_annotator.errors import OutputError

SECRET_VARIABLE = "VST_SITE_SECRET"
# What anonymisers write for every patient alike, or nothing but punctuation.
_PLACEHOLDER = re.compile(
    r"[\W_]*(anon(ym(ous|e|i[sz]ed?)?)?([\W_]*(patient|id))?|de-?identified|unknown|none|null|n/a|removed"
    r"|redacted|no[\W_]*id|patient[\W_]*id|x{3,}|0{4,})?[\W_]*",
    re.IGNORECASE,
)
_KEY_WITH_ISSUER = re.compile(r"(P-[0-9a-f]{20})-[0-9a-f]{8}")
_SHIFT_DAYS = range(365, 3651)  # One to ten years.


def patient_key(patient_id: str, issuer: str = "") -> str:
    """The same for one patient at one site. Without the site's secret, trying every ID does not undo it.

    An ID that stands for anybody gives no key. The issuer of the ID, if known, is the key's last part.
    """
    if _PLACEHOLDER.fullmatch(patient_id):
        return ""
    key = f"P-{pseudonym(patient_id.strip().encode())}"
    if _PLACEHOLDER.fullmatch(issuer):
        return key
    return f"{key}-{pseudonym(issuer.strip().casefold().encode())[:8]}"


def without_issuer(key: str) -> str:
    """The part of a key that all records of one patient share, whether or not they name the issuer."""
    match = _KEY_WITH_ISSUER.fullmatch(key)
    return match[1] if match else key


def is_same_patient(key: str, other: str) -> bool:
    """Whether both have one ID, and do not name two issuers of it."""
    return bool(key) and (key in (other, without_issuer(other)) or other == without_issuer(key))


def are_different_patients(key: str, other: str) -> bool:
    """False where either patient is unknown."""
    return bool(key and other) and not is_same_patient(key, other)


def date_shift(key: str) -> tuple[timedelta, str]:
    """What is added to each of a patient's dates, and a name for that shift which does not reveal it.

    Patients without a key share one shift, so that the intervals between their studies survive too.
    """
    digits = pseudonym(f"date shift:{without_issuer(key)}".encode())
    days = _SHIFT_DAYS[int(digits[:12], 16) % len(_SHIFT_DAYS)]
    return timedelta(-days), digits[12:]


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
