"""What the tests of the manual need: its snippets, the files that they name, and its generated pages."""

from pathlib import Path

ROOT = Path(__file__).parents[3]
DOCS = ROOT / "docs"
