import ast
import subprocess
import sys
from pathlib import Path

import pytest

import evalkit

PACKAGE = Path(evalkit.__file__).parent


def test_importing_the_package_loads_none_of_the_slow_libraries():
    code = "import sys, evalkit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    slow = {"scipy", "sklearn", "matplotlib", "openpyxl", "bs4", "jinja2", "jupyterlab", "IPython"}
    assert slow.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("layer", "may_use"),
    [
        ("results", ["checks"]),
        ("traces", ["checks", "stored"]),
        ("stored", ["checks"]),
        ("running", ["checks", "results", "sources", "traces", "progress"]),
        ("readers", ["checks", "traces"]),
        ("sources", ["checks", "results", "audit", "course"]),
        ("plots", ["checks", "results", "audit", "traces"]),
        ("report", ["checks", "results", "audit", "plots", "pages"]),
    ],
)
def test_data_flows_one_way(layer, may_use):
    used = {
        node.module.split(".")[1]
        for path in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("evalkit.")
    }
    assert used <= {layer, "errors", "files", "words", "progress", "transcript", *may_use}
