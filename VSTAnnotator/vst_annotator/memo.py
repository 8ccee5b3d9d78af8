"""Computing a result once for each image, case, lesion patch, pack or subject."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from vst_annotator.errors import NotAssessable

Owner = TypeVar("Owner")
Result = TypeVar("Result")


def memoised(compute: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """Decorate a function of one object, so that its result, or its NotAssessable, is computed only once.

    The result is stored on the object, as `functools.cached_property` does, and so is freed with it.
    Callers share the result and must not modify it.
    """

    @wraps(compute)
    def cached(owner: Owner) -> Result:
        results = vars(owner).setdefault("_memoised", {})
        if cached not in results:
            try:
                results[cached] = compute(owner)
            except NotAssessable as reason:
                # A fresh error, as the raised one would keep the arrays of its traceback alive.
                results[cached] = NotAssessable(str(reason))
        result = results[cached]
        if isinstance(result, NotAssessable):
            raise NotAssessable(str(result))
        return result

    return cached
