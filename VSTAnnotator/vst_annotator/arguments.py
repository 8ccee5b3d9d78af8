"""Checking the arguments of a public call against its type annotations."""

import difflib
import inspect
import numbers
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from types import SimpleNamespace, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from vst_annotator.errors import ArgumentError

Function = TypeVar("Function", bound=Callable[..., Any])
# NumPy's numbers count as Python's.
_ACCEPTED: dict[type, Any] = {int: numbers.Integral, float: numbers.Real, bool: (bool, np.bool_)}


def checked(function: Function) -> Function:
    """Refuse a missing, unknown or mistyped argument by its name, before it fails deep in the engine."""
    signature = inspect.signature(function)
    call = function.__qualname__

    @wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        if unknown := sorted(kwargs.keys() - signature.parameters.keys()):
            raise ArgumentError(f"{call} has no argument `{unknown[0]}`. {_hint(unknown[0], signature)}")
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentError(f"{call}: {error}.") from None
        for name, kind in _parameter_types(function).items():
            if name not in given.arguments:
                continue
            if isinstance(value := given.arguments[name], Iterator):
                value = given.arguments[name] = list(value)  # Checking would use it up.
            if not _fits(value, kind):
                raise ArgumentError(f"{call}: `{name}` must be {type_text(kind)}, not {_described(value)}.")
        return function(*given.args, **given.kwargs)

    return cast(Function, checking)


def require_within(name: str, value: float | None, least: float, most: float = np.inf) -> None:
    if value is not None and not least <= value <= most:
        limits = f"at least {least}" if most == np.inf else f"from {least} to {most}"
        raise ArgumentError(f"`{name}` must be {limits}, not {value}.")


def type_text(kind: Any) -> str:
    """An annotation without the names of modules."""
    text = inspect.formatannotation(kind).replace("PathLike[str]", "PathLike").replace("NoneType", "None")
    return re.sub(r"\b(\w+\.)+(?=\w)", "", text)


@cache
def _parameter_types(function: Callable[..., Any]) -> dict[str, Any]:
    """Without the return type, which may belong to a package that is not installed."""
    annotations = {name: kind for name, kind in function.__annotations__.items() if name != "return"}
    return get_type_hints(SimpleNamespace(__annotations__=annotations), function.__globals__)


def _fits(value: Any, kind: Any) -> bool:
    origin, members = get_origin(kind), get_args(kind)
    if kind is Any:
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, member) for member in members)
    if isinstance(value, bool) and kind in (int, float):
        return False
    if not isinstance(value, _ACCEPTED.get(kind) or origin or kind):
        return False
    if origin is Mapping:
        return all(_fits(key, members[0]) and _fits(item, members[1]) for key, item in value.items())
    if origin and issubclass(origin, Iterable):
        # A text, a mapping or a DataFrame can be iterated, but its letters or keys are never what was meant.
        is_list = getattr(value, "ndim", 1) == 1 and not isinstance(value, str | bytes | Mapping)
        return is_list and all(_fits(item, members[0]) for item in value)
    return True


def _hint(unknown: str, signature: inspect.Signature) -> str:
    if near := difflib.get_close_matches(unknown, signature.parameters, n=1):
        return f"Did you mean `{near[0]}`?"
    return f"It takes: {', '.join(signature.parameters)}."


def _described(value: object) -> str:
    kind = type(value).__name__
    if isinstance(value, str | int | float | list | tuple | dict | set):
        return f"the {kind} {reprlib.repr(value)}"
    return "None" if value is None else kind
