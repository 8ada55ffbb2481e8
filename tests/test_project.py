"""The manual's examples run, and the package stays light."""

import doctest
import re
import runpy
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path
from unittest.mock import patch

import pytest

import minigate
from minigate.autograd import OPERATIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    "all_families.py": "curve left right noisy noise\n",
    "diagnose_columns.py": "suppressor",
    "learning_rates.py": "rate 2: descent diverged",
    "score_by_size.py": "held-out accuracy",
    "scaling.py": "zscore  rate 9.",
    "find_a_pair.py": "kept: [17, 503]",
    "in_a_pipeline.py": "selection helps: True",
    "five_gates.py": "GumbelGate           keeps [0 1 2];",
    "own_gate.py": "GateSelector keeps [0 1 2], and train [0 1 2]",
    "own_operation.py": "the Huber loss keeps [0 1]",
}


@pytest.fixture(autouse=True)
def forget_operations_that_examples_add():
    with patch.dict(OPERATIONS):
        yield


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in p.read_text("utf-8")], ids=str)
def test_page(page):
    text = page.read_text("utf-8").replace("```", "")
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)


SCRIPTS = sorted({*ROOT.glob("examples/*.py")} - {ROOT / "examples/service.py"})  # test_serving.py


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_example(script, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "argv", [script.name, str(tmp_path / "picture.png")])
    runpy.run_path(str(script))
    assert EXAMPLES[script.name] in capsys.readouterr().out


def test_a_plain_install_needs_numpy_and_scipy_only():
    assert [r for r in requires("minigate") if "extra" not in r] == ["numpy>=2.6", "scipy>=1.18"]
    code = "import sys, minigate; minigate.GateSelector(k=1).fit([[0], [1]], [0, 1])"
    code += "; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"pandas", b"sklearn", b"scipy.stats", b"matplotlib"} & set(modules.split())


def test_every_public_name_loads():
    assert [getattr(minigate, name).__name__ for name in minigate.__all__] == minigate.__all__
    assert not hasattr(minigate, "Missing")


@pytest.mark.parametrize("package", [minigate, minigate.nn, minigate.autograd, minigate.report])
def test_every_public_name_is_in_the_reference(package):
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in package.__all__ if f"`{name}`" not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if section:
            headings = re.findall("(?m)^#+ (.*)", target.read_text("utf-8"))
            assert section in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ]
