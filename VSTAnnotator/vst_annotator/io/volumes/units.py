"""The names that files give to units of length."""

_UNITS_MM = {
    1e-6: ("nm", "nanometer", "nanometre"),
    # With the micro sign, the Greek letter, and as ImageJ escapes it.
    1e-3: ("um", "\u00b5m", "\u03bcm", r"\u00b5m", "micron", "micrometer", "micrometre"),
    1.0: ("mm", "millimeter", "millimetre"),
    10.0: ("cm", "centimeter", "centimetre"),
    1000.0: ("m", "meter", "metre"),
}


def unit_mm(name: str) -> float | None:
    """None for what is no length."""
    singular = name.strip().lower()
    singular = singular.removesuffix("s") if len(singular) > len("ms") else singular
    return next((size for size, names in _UNITS_MM.items() if singular in names), None)
