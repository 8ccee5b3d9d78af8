"""Draw the manual's pictures of the panel: python Testing/Benchmarks/screenshots.py Resources/Screenshots"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import desktop

DARK = {
    "Window": "#323232",
    "Button": "#3c3c3c",
    "Base": "#1e1e1e",
    "AlternateBase": "#2a2a2a",
    "WindowText": "#f0f0f0",
    "ButtonText": "#f0f0f0",
    "Text": "#f0f0f0",
    "PlaceholderText": "#909090",
    "Highlight": "#2f6fb0",
}


def use_dark_palette():
    import qt

    palette = qt.QPalette(qt.QColor(DARK["Button"]), qt.QColor(DARK["Window"]))
    for role, colour in DARK.items():
        palette.setColor(getattr(qt.QPalette, role), qt.QColor(colour))
        if role.endswith("Text"):
            palette.setColor(qt.QPalette.Disabled, getattr(qt.QPalette, role), qt.QColor("#808080"))
    qt.QApplication.setPalette(palette)


def draw(folder, theme):
    import qt

    from support.desktop.reader import Reader

    def save(name):
        qt.QTest.qWait(50)
        reader.window.grab().save(str(folder / f"{name}-{theme}.png"))

    reader = Reader()
    reader.module.logic.loadDemo(reader.scene.mrml)
    reader.wait()
    save("case")
    reader.annotate()
    reader.press("AA")
    reader.select("terms", reader.report.terms["density"].label)
    reader.press("Y")
    save("terms")
    reader.press("N")
    reader.open_tab("Outline")
    reader.click("refine")
    reader.wait()
    save("outline")
    reader.press("UUU")  # Or the next reader would be offered this work.
    reader.close()


def main(folder):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        desktop.install()
        draw(folder, "light")
        use_dark_palette()
        draw(folder, "dark")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
