"""Training a new pack from reviewed reports, and showing it beside the old one before the user switches."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from slicer.i18n import tr as _

from vst_annotator.io.tables.csv_files import read_csv
from VSTAnnotatorLib import Widgets
from VSTAnnotatorLib.Panel import Dialogs
from VSTAnnotatorLib.Panel.Command import Command
from VSTAnnotatorLib.Panel.Controller import Controller
from VSTAnnotatorLib.Panel.Section import Section


class TeachSection(Section):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._target = Path()
        self._ready = False
        self.command = Command(self.refresh, lambda ok: controller.attempt(partial(self._finish, ok)))
        self.reports = Dialogs.FolderField(
            "teachReports", _("The folder of your exported reports"), self.refresh
        )
        self.packs = Dialogs.FolderField("teachPacks", _("The folder for new packs"), self.refresh)
        tip = _("Learn from your decisions, starting from the chosen pack. You can go on reading meanwhile.")
        whys = (self._whyBusy, self.reports.whyEmpty, self.packs.whyEmpty)
        train = self.button("teach", _("Train from my reports"), self._start, *whys, tip=tip)
        self.stop = self.button("cancelTeach", _("Cancel"), self._cancel)
        self.use = self.button("usePack", _("Use the new pack"), self._use, self._whyNotReady)
        self.state = Widgets.label()
        self.state.objectName = "teachState"
        self.tree = Widgets.tree("lessons", [_("Term"), "n", _("Constant"), _("Old"), _("New"), ""], 5)
        self.add(
            Widgets.form((_("Reports:"), self.reports.widget), (_("New packs:"), self.packs.widget)),
            Widgets.row(train, self.stop, self.use),
            self.state,
            self.tree,
        )
        self.widget.layout().addStretch(1)

    def refresh(self) -> None:
        running = self.command.running
        self.stop.visible, self.use.visible = running, not running
        if running:
            self.state.text = self.command.lastLine or _("Reading the reports")
        self.state.visible, self.tree.visible = bool(self.state.text), bool(self.tree.topLevelItemCount)
        super().refresh()

    def _start(self) -> None:
        old = self.controller.inputs.pack
        stem = Path(old).name.partition("-taught")[0]
        self._target = next(
            path for n in count(1) if not (path := self.packs.path / f"{stem}-taught-{n}").exists()
        )
        self._ready, figures = False, self.command.scratch("comparison.csv")
        self.tree.clear()
        figures.unlink(missing_ok=True)
        arguments = (self.reports.path, "--pack", old, "-o", self._target, "--comparison", figures)
        self.command.start(["teach", *map(str, arguments)])

    def _cancel(self) -> None:
        self.command.cancel()
        self.state.text = _("Cancelled.")

    def _finish(self, succeeded: bool) -> None:
        self._ready, figures = succeeded, self.command.scratch("comparison.csv")
        done = _("{pack} is ready. Accuracy on the same lesions, which neither pack learned from:")
        self.state.text = (
            done.format(pack=self._target.name) if succeeded else self.command.lastLine.removeprefix("vst: ")
        )
        rows = (
            list(read_csv(figures, ["term"]))
            if figures.exists() and len(figures.read_bytes().splitlines()) > 1
            else []
        )
        line = _(
            "{figure}: old {old} ({old_interval}), new {new} ({new_interval}), constant answer {constant}"
        )
        for term in dict.fromkeys(row["term"] for row in rows):
            own = [row for row in rows if row["term"] == term]
            first, taught = own[0], own[0]["outcome"] == "taught"
            cells = [
                term,
                first["n"],
                first["constant"],
                first["old"],
                first["new"],
                _("taught") if taught else _("kept"),
            ]
            hint = "\n".join(
                [first["reason"], *(line.format_map(row) for row in own if row["figure"])]
            ).strip()
            Widgets.setCells(
                Widgets.addItem(self.tree.invisibleRootItem()), cells, Widgets.GREEN if taught else None, hint
            )

    def _use(self) -> None:
        self.controller.choose(replace(self.controller.inputs, pack=str(self._target)))

    def _whyBusy(self) -> str:
        return _("Training now.") if self.command.running else ""

    def _whyNotReady(self) -> str:
        if not self._ready:
            return _("No new pack has been trained.")
        return _("It is in use.") if self.controller.inputs.pack == str(self._target) else ""
