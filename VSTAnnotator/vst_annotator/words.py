"""English that every layer needs."""

from collections.abc import Iterable


def listed(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    """Such as "1 lesion" or "2 lesions"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def with_article(words: str) -> str:
    return f"{'an' if words[:1] in tuple('aeiou') else 'a'} {words}"


def raised(text: str) -> str:
    return text[:1].upper() + text[1:]
