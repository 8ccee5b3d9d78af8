"""What a lesion's description must say of its own limits."""

from collections import Counter

from vst_annotator.reports.report import Finding, Status

TOO_SMALL = "Too small to characterise"


def caveats(lesion: Finding) -> list[str]:
    """Why the size is in doubt, why most terms are missing, or that some are out of date."""
    stale = "Terms that are out of date are left out" if has_stale_terms(lesion) else ""
    return list(filter(None, (size_doubt(lesion), why_undescribed(lesion), stale)))


def doubts(lesion: Finding) -> tuple[str, ...]:
    """The flags on an outline, until a reader has looked at it and given a verdict."""
    is_settled = lesion.verdict and not lesion.verdict.bulk
    return () if is_settled else lesion.flags


def has_stale_terms(lesion: Finding) -> bool:
    return any(answer.status is Status.OUT_OF_DATE for answer in lesion.answers.values())


def why_undescribed(lesion: Finding) -> str:
    """The reason that most terms give for having no answer, unless a reader could answer one of them."""
    unassessed = (one for one in lesion.answers.values() if one.status is Status.NOT_ASSESSED)
    counts = Counter(_brief(one.proposal.reason) for one in unassessed)
    attempted = len(lesion.answers) - counts.pop("", 0)
    commonest, count = next(iter(counts.most_common(1)), ("", 0))
    answered = (
        one for one in lesion.answers.values() if one.values and one.decision and not one.decision.bulk
    )
    is_overruled = any(_brief(answer.proposal.reason) == commonest for answer in answered)
    return commonest if count > attempted / 2 and not is_overruled else ""


def size_doubt(lesion: Finding) -> str:
    size = lesion.answers.get("size")
    reason = _brief(size.proposal.reason) if size and size.status is Status.NOT_ASSESSED else ""
    reason = reason.partition(";")[0]  # What follows repeats the size.
    return "" if reason and reason in (TOO_SMALL, why_undescribed(lesion)) else reason


def at_least(lesion: Finding) -> str:
    """The words before the size of a lesion that goes on beyond the image."""
    return "at least " if size_doubt(lesion).startswith("Cut by") else ""


def _brief(reason: str) -> str:
    """A reason as the findings give it. By how much a lesion is too small is left to the evidence."""
    if reason.startswith(("Needs a reader", "Does not apply")):  # These say nothing of the description.
        return ""
    return TOO_SMALL if reason.startswith("Too small") else reason.removesuffix(".")
