import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import minigate as mg
from minigate.report import write_html

SECTIONS = [
    "What was kept, and why", "Score against the number of columns",
    "Each column's effect on the target", "Interactions", "Stand-ins", "What was set aside",
    "Repeat this run",
]  # fmt: skip
HOSTILE = "</title></text><script>document.title = 'ran'</script><img src=x>&amp;\"'"
PROBE = """<iframe src="page.html" width="{width}" onload="
    const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
    document.body.textContent = encodeURIComponent(JSON.stringify({{
        sections: all('h2').map((each) => each.textContent),
        captions: all('figcaption').map((each) => each.textContent),
        drawn: all('svg circle').filter((each) => each.getBoundingClientRect().width > 0).length,
        active: all('script, img, iframe, a, [src], [onload]').length,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        font: getComputedStyle(page.body).fontSize,
    }}));"></iframe>"""


def page_of(folder, selector, X, y):
    write_html(selector.fit(X, y), X, y, folder / "page.html", cv=2)
    return (folder / "page.html").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_in_a_browser(mixed, tmp_path):
    X = mixed.X.rename(columns={"size": HOSTILE}).replace({"town": {"Bern": HOSTILE}})
    y = pd.Series(mixed.y + 3 * X.member * X.age.notna(), name=HOSTILE)
    page_of(tmp_path, mg.GateSelector(k=4, effort=0.5, random_state=0), X, y)
    (tmp_path / "probe.html").write_text(PROBE.format(width=400))
    flags = "headless disable-gpu no-first-run disable-background-networking disable-quic "
    flags += "disable-component-update disable-sync allow-file-access-from-files dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    line = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/user",
    ]
    dom = subprocess.check_output(
        [*line, (tmp_path / "probe.html").as_uri()], text=True, timeout=90
    )
    seen = json.loads(unquote(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert seen["sections"] == SECTIONS
    assert {HOSTILE, "town", "age", "member"} <= set(seen["captions"])
    assert any(re.fullmatch(r"(age|member) \(down\) by .*", each) for each in seen["captions"])
    assert (seen["drawn"] > 25, seen["active"], seen["overflow"], seen["font"]) == (
        True,
        0,
        0,
        "15px",
    )


def test_any_selector_gets_its_evidence_and_true_averages(mixed, tmp_path):
    X = mixed.X.assign(twin=mixed.X["size"] * 2)
    text = page_of(tmp_path, mg.ForwardSelector(k=3), X, mixed.y)
    assert f"<title>Oslo: {mixed.y[X.town == 'Oslo'].mean():.3g}</title>" in text
    assert re.search(
        r"<td>size</td><td>twin \(0.000\)</td>|<td>twin</td><td>size \(0.000\)</td>", text
    )
    assert "<td>id</td><td>an identifier or free text</td>" in text
    assert "minigate.ForwardSelector(k=3).fit(X, y)" in text
    assert not re.search("http:|https:|C0001", text)


@pytest.mark.parametrize("task", ["noise", "classes", "survival", "tiny"])
def test_other_targets(table, tmp_path, task):
    y, expected = {
        "noise": (table.e, "No column met the bar"),
        "classes": (np.digitize(table.two, [-2, 2]), "share with y = 2"),
        "survival": (
            np.column_stack([np.exp(table.two), table.e < 1]),
            "multiple of those expected",
        ),
        "tiny": (table.two[:5], "There is no held-out score"),
    }[task]
    settings = {"survival": {"task": task}, "tiny": {"k": 2}}.get(task, {})
    selector = mg.GateSelector(effort=0.3, random_state=0, **settings)
    text = page_of(tmp_path, selector, table.X[: len(y)], y)
    assert (expected in text, "nan" in text) == (True, False)


def test_another_table_is_refused(table, tmp_path):
    with pytest.raises(ValueError, match="expecting 6"):
        write_html(
            mg.FilterSelector().fit(table.X, table.two), table.X[:, :3], table.two, tmp_path / "p"
        )
    assert not list(tmp_path.iterdir())
