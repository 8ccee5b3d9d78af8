"""What stands in the panel's place until the engine can run."""

from collections.abc import Callable

import qt
from slicer.i18n import tr as _

from VSTAnnotatorLib import Installation, Widgets


class FirstRun:
    def __init__(self, onReady: Callable[[], None]) -> None:
        self._onReady = onReady
        shadowing = Installation.shadowing()
        needs = _(
            "VSTAnnotator needs Python packages that Slicer lacks: {packages}. Slicer's own stay as they are."
        )
        packages = ", ".join(each.name for each in Installation.missing())
        self.message = Widgets.label(shadowing or needs.format(packages=packages))
        self.message.textInteractionFlags = qt.Qt.TextSelectableByMouse
        install = qt.QPushButton(_("Install…"))
        install.objectName = "install"
        install.connect("clicked()", self._install)
        self.widget = Widgets.column(self.message, install)
        self.widget.layout().addStretch(1)
        if shadowing:
            install.hide()

    def _install(self) -> None:
        try:
            Installation.ensure()
        except Installation.InstallationError as error:
            self.message.text = str(error)
        else:
            self._onReady()
