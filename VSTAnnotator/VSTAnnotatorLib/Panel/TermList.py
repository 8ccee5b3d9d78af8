"""The terms of the lesion in view. Those that make its sentence come first, and the rest are folded away."""

from collections.abc import Callable, Sequence

import qt
from slicer.i18n import tr as _

from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.reports.report import Status
from vst_annotator.review.rows import TermRow
from VSTAnnotatorLib import Widgets

MAIN, MORE, NOT_ASSESSED = "\0", "\1", "\2"  # Our own groups. None of a pack's has such a name.
FOLDED = (MORE, NOT_ASSESSED)


class TermList:
    def __init__(self, onSelection: Callable[[], None]) -> None:
        self.current: str | None = None
        self._onSelection = onSelection
        self._layout: dict[str, list[str]] = {}
        self._items: dict[str, qt.QTreeWidgetItem] = {}
        self._headings: dict[str, qt.QTreeWidgetItem] = {}
        self._main: list[str] = []
        self._drawn: dict[str, TermRow] = {}
        self._refreshing = False
        self.tree = Widgets.tree("terms", [_("Term"), _("Value"), _("Status")], 2, 0)
        self.tree.headerHidden = True  # The columns explain themselves, and a low window needs the room.
        self.tree.header().setSectionResizeMode(1, qt.QHeaderView.Stretch)
        self.tree.indentation = 6
        self.tree.rootIsDecorated = True
        self.tree.connect("itemSelectionChanged()", self._selected)

    def show(self, rows: list[TermRow], restart: bool, inSentence: Sequence[str]) -> None:
        """With `restart`, go to the first doubtful term, or else the first open one.

        Without a sentence, as for the whole case, the terms are listed by the pack's groups.
        """
        if restart:  # Only then, so that no row moves while the reader is deciding.
            needEyes = [row.term.name for row in rows if _needsEyes(row)]
            self._main = list(dict.fromkeys([*inSentence, *needEyes])) if inSentence else []
        layout = self._grouped(rows)
        self._refreshing = True
        if list(layout.items()) != list(self._layout.items()):
            unfolded = (
                [] if restart else [group for group, item in self._headings.items() if item.isExpanded()]
            )
            self._build(layout, unfolded)
        elif restart:
            self._fold([])
        for row in rows:
            if self._drawn.get(row.term.name) != row:
                self._drawn[row.term.name] = row
                cells = [row.term.label, valueText(row), statusText(row)]
                Widgets.setCells(
                    self._items[row.term.name], cells, _tint(row), f"{cells[0]}: {cells[1]}\n{whyText(row)}"
                )
        if restart or self.current not in self._items:
            shown = {row.term.name: row for row in rows}
            order = [name for group, names in layout.items() if group not in FOLDED for name in names]
            self.current = min(
                order, key=lambda name: (not shown[name].doubtful, isDecided(shown[name])), default=None
            )
            self.tree.scrollToTop()
        if self.current and not self._items[self.current].isSelected():
            self.tree.setCurrentItem(self._items[self.current])
        self._refreshing = False

    def step(self, by: int) -> None:
        """To the next or the previous term that is not folded away."""
        names = [
            name for name, item in self._items.items() if not item.parent() or item.parent().isExpanded()
        ]
        if self.current in names:
            self.current = names[max(0, min(names.index(self.current) + by, len(names) - 1))]

    def _grouped(self, rows: list[TermRow]) -> dict[str, list[str]]:
        names = {row.term.name for row in rows}
        layout = {MAIN: [name for name in self._main if name in names]} if self._main else {}
        for row in sorted(rows, key=lambda row: row.status is Status.NOT_ASSESSED):
            if row.term.name not in self._main:
                assessed = MORE if self._main else row.term.group
                group = NOT_ASSESSED if row.status is Status.NOT_ASSESSED else assessed
                layout.setdefault(group, []).append(row.term.name)
        return layout

    def _build(self, layout: dict[str, list[str]], unfolded: Sequence[str]) -> None:
        self._layout, self._items, self._drawn, self._headings = layout, {}, {}, {}
        self.tree.clear()
        for group, names in layout.items():
            parent = self.tree.invisibleRootItem()
            if group != MAIN:
                parent = self._headings[group] = Widgets.addHeading(parent, _title(group, len(names)))
            self._items |= {name: Widgets.addItem(parent) for name in names}
        self._fold(unfolded)

    def _fold(self, unfolded: Sequence[str]) -> None:
        for group, heading in self._headings.items():
            heading.setExpanded(group not in FOLDED or group in unfolded or len(self._layout) == 1)

    def _selected(self) -> None:
        if not self._refreshing and (
            name := next((n for n, item in self._items.items() if item.isSelected()), None)
        ):
            self.current = name
            self._onSelection()


def isDecided(row: TermRow) -> bool:
    return bool(row.decision and not row.decision.out_of_date)


def valueText(row: TermRow) -> str:
    return f"{', '.join(row.values)} {row.term.unit}".strip() if row.values else ""


def statusText(row: TermRow) -> str:
    if row.status is Status.PROPOSED and row.proposal:
        return _confidence(row.proposal, row.doubtful)
    words = {
        Status.ACCEPTED: _("✓ accepted"),
        Status.CHANGED: _("✓ changed"),
        Status.ANSWERED: _("✓ answered"),
        Status.CANNOT_ASSESS: _("cannot assess"),
        Status.OUT_OF_DATE: _("out of date") if row.decision else _("waiting"),
        Status.NOT_ASSESSED: "",
        None: _("hidden"),
    }
    return words[row.status] + " …" * bool(row.decision and row.decision.comment)


def whyText(row: TermRow) -> str:
    proposal = row.proposal
    if not proposal:
        return _("The proposal is hidden until you have answered.")
    parts = [proposal.evidence or proposal.reason]
    if row.decision and proposal.values and set(proposal.values) != set(row.values):
        parts.insert(0, _("Proposed: {value}.").format(value=", ".join(proposal.values)))
    if proposal.runner_up:
        parts.append(_("Close second: {value}.").format(value=proposal.runner_up))
    if proposal.simulated:
        parts.append(_("This model learned from simulated lesions; it gives no clinical confidence."))
    if proposal.model_labelled:
        parts.append(_("This model learned from model-labelled lesions, not from radiologists."))
    if row.decision and row.decision.out_of_date:
        parts.insert(0, _("Decided before a change: accept it again, or change it."))
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def _confidence(proposal: Proposal, doubtful: bool) -> str:
    if proposal.source is Source.MEASURED or proposal.probability is None:
        if doubtful:
            return _("? unsure")
        return _("measured") if proposal.source is Source.MEASURED else _("model")
    if proposal.simulated:
        return _("? simulation") if doubtful else _("simulation")
    return f"{'? ' * doubtful}{proposal.probability:.0%}"


def _title(group: str, count: int) -> str:
    own = {MORE: _("More terms ({count})"), NOT_ASSESSED: _("Not assessed ({count})")}
    title = own[group].format(count=count) if group in own else group or _("Terms")
    return title[:1].upper() + title[1:]


def _needsEyes(row: TermRow) -> bool:
    """A doubtful proposal, or a decision that is out of date or more than an acceptance."""
    if decision := row.decision:
        return decision.out_of_date or decision.status is not Status.ACCEPTED or bool(decision.comment)
    return row.doubtful


def _tint(row: TermRow) -> tuple[int, ...] | None:
    if row.decision and row.decision.out_of_date:
        return Widgets.RED
    return Widgets.AMBER if row.doubtful else None
