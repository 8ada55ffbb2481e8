"""The manual's examples run, and the package stays light."""

import doctest
import runpy
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pytest

from minigate.autograd import OPERATIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    "find_a_pair.py": "kept: [17, 503]",
    "in_a_pipeline.py": "selection helps: True",
    "own_gate.py": "kept: [0, 1, 2]",
}


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text("utf-8")], ids=str)
def test_page(page):
    text, registered = page.read_text("utf-8").replace("```", ""), dict(OPERATIONS)
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    for name in OPERATIONS.keys() - registered.keys():
        del OPERATIONS[name]
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, capsys):
    runpy.run_path(str(script))
    assert EXAMPLES[script.name] in capsys.readouterr().out


def test_a_plain_install_needs_numpy_and_scipy_only():
    assert [r for r in requires("minigate") if "extra" not in r] == ["numpy>=2.0", "scipy>=1.13"]
    code = "import sys, minigate; minigate.GateSelector(k=1).fit([[0], [1]], [0, 1])"
    code += "; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"pandas", b"sklearn", b"scipy.stats"} & set(modules.split())
