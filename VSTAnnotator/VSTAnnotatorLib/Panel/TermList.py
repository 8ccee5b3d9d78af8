"""The terms of the lesion in view, by group. Those that were not assessed are folded away at the end."""

from collections.abc import Callable

import qt
from slicer.i18n import tr as _

from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.reports.report import Status
from vst_annotator.review.rows import Row
from VSTAnnotatorLib import Widgets

FOLDED = "\0"  # No group has this name.


class TermList:
    def __init__(self, onSelection: Callable[[], None]) -> None:
        self.current: str | None = None
        self._onSelection = onSelection
        self._layout: dict[str, list[str]] = {}
        self._items: dict[str, qt.QTreeWidgetItem] = {}
        self._folded: qt.QTreeWidgetItem | None = None
        self._drawn: dict[str, Row] = {}
        self._refreshing = False
        self.tree = Widgets.tree("terms", [_("Term"), _("Value"), _("Status")], 8, 0)
        self.tree.header().setSectionResizeMode(1, qt.QHeaderView.Stretch)
        self.tree.indentation = 6
        self.tree.rootIsDecorated = True
        self.tree.connect("itemSelectionChanged()", self._selected)

    def show(self, rows: list[Row], restart: bool) -> None:
        """With `restart`, go to the first doubtful term, or else the first open one."""
        layout: dict[str, list[str]] = {}
        for row in sorted(rows, key=_isFolded):
            layout.setdefault(FOLDED if _isFolded(row) else row.term.group, []).append(row.term.name)
        self._refreshing = True
        if list(layout.items()) != list(self._layout.items()):
            self._build(layout, bool(self._folded and self._folded.isExpanded() and not restart))
        for row in rows:
            if self._drawn.get(row.term.name) != row:
                self._drawn[row.term.name] = row
                cells = [row.term.label, valueText(row), statusText(row)]
                Widgets.setCells(
                    self._items[row.term.name], cells, _tint(row), f"{cells[0]}: {cells[1]}\n{whyText(row)}"
                )
        if restart or self.current not in self._items:
            shown = {row.term.name: row for row in rows if not _isFolded(row)}
            order = [name for name in self._items if name in shown]
            self.current = min(
                order, key=lambda name: (not shown[name].doubtful, isDecided(shown[name])), default=None
            )
            self.tree.scrollToTop()
        if self.current and not self._items[self.current].isSelected():
            self.tree.setCurrentItem(self._items[self.current])
        self._refreshing = False

    def step(self, by: int) -> None:
        """To the next or the previous term that is not folded away."""
        names = [name for name, item in self._items.items() if item.parent().isExpanded()]
        if self.current in names:
            self.current = names[max(0, min(names.index(self.current) + by, len(names) - 1))]

    def _build(self, layout: dict[str, list[str]], unfolded: bool) -> None:
        self._layout, self._items, self._drawn, self._folded = layout, {}, {}, None
        self.tree.clear()
        for group, names in layout.items():
            title = (
                _("Not assessed ({count})").format(count=len(names))
                if group == FOLDED
                else group or _("Terms")
            )
            heading = Widgets.addItem(self.tree.invisibleRootItem(), [title[:1].upper() + title[1:]])
            heading.setFlags(qt.Qt.ItemIsEnabled)
            heading.setFirstColumnSpanned(True)
            font = heading.font(0)
            font.setBold(True)
            heading.setFont(0, font)
            self._items |= {name: Widgets.addItem(heading) for name in names}
            heading.setExpanded(group != FOLDED or unfolded or len(layout) == 1)
            if group == FOLDED:
                self._folded = heading

    def _selected(self) -> None:
        if not self._refreshing and (
            name := next((n for n, item in self._items.items() if item.isSelected()), None)
        ):
            self.current = name
            self._onSelection()


def isDecided(row: Row) -> bool:
    return bool(row.decision and not row.decision.out_of_date)


def valueText(row: Row) -> str:
    return f"{', '.join(row.values)} {row.term.unit}".strip() if row.values else ""


def statusText(row: Row) -> str:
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


def whyText(row: Row) -> str:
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
    if row.decision and row.decision.out_of_date:
        parts.insert(0, _("Decided before a change: accept it again, or change it."))
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def _confidence(proposal: Proposal, doubtful: bool) -> str:
    if proposal.source is Source.MEASURED or proposal.probability is None:
        return (
            _("? close call")
            if doubtful
            else _("measured")
            if proposal.source is Source.MEASURED
            else _("model")
        )
    if proposal.simulated:
        return _("? simulation") if doubtful else _("simulation")
    return f"{'? ' * doubtful}{proposal.probability:.0%}"


def _isFolded(row: Row) -> bool:
    return row.status is Status.NOT_ASSESSED


def _tint(row: Row) -> tuple[int, ...] | None:
    if row.decision and row.decision.out_of_date:
        return Widgets.RED
    return Widgets.AMBER if row.doubtful else None
