"""The Python examples in the docs run as they are written, top to bottom on each page."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    "name",
    [
        "api.md",
        "gradients.md",
        "models.md",
        "your-code.md",
        "tutorial.md",
        "../README.md",
        "vector-math.md",
    ],
)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (DOCS / name).read_text(encoding="utf-8")
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert blocks
    namespace = {"__name__": "__main__"}
    for block in blocks:
        above = "\n" * text.count("\n", 0, block.start(1))  # tracebacks name the page's own line
        exec(compile(above + block[1], str(DOCS / name), "exec"), namespace)
