"""What the page says, from records that are gathered once and then altered."""

import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import minigate as mg
from minigate.estimators import notes
from minigate.estimators.summary import ColumnEvidence, Summary
from minigate.report.gathering import gather
from minigate.report.page import render


def words(report):
    body = render(report).partition("<body>")[2]
    return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def report(fraud):
    X, y = fraud
    y = np.where(y, "fraud", "honest").astype(object)  # The rare class sorts first.
    shop = np.array(["mall", "web", "kiosk"])[np.digitize(X[:, 0], [0, 1.5])]
    X, y[:7] = pd.DataFrame(X[:, 1:]).add_prefix("x").assign(shop=shop), None
    return gather(mg.FilterSelector(k=2).fit(X, y), X, y, "kind")


def test_a_rare_class_is_scored_counted_and_drawn(report, fraud):
    text, y = words(report), fraud[1][7:]
    kept, every = re.search(r"AUC is (\S+), against 0.500 with no columns and (\S+)", text).groups()
    assert min(float(kept), float(every)) > 0.68
    assert "clearly help to predict kind" in text
    assert "on 2,993 rows, by FilterSelector. Left out: 7 rows." in text
    assert f"kind = fraud, has {y.sum()} of the 2,993 rows ({100 * y.mean():.2g}%)" in text
    assert ("share with kind = fraud" in text, "share with kind = honest" in text) == (True, False)
    assert "taken as independent" in text
    (shop,) = (each for each in report.effects if each.column == "shop")
    is_kiosk = fraud[0][7:, 0] >= 1.5
    assert shop.labels == ("mall", "web", "kiosk")
    assert f"kiosk: {100 * y[is_kiosk].mean():.3g}%" in text
    assert f"kiosk ({is_kiosk.sum()})" in text


@pytest.mark.parametrize(
    ("kept", "every", "said"),
    [
        ([0.7, 0.71, 0.72], [0.8, 0.82, 0.81], "All columns score clearly better"),
        ([0.8, 0.82, 0.81], [0.7, 0.71, 0.72], "The kept columns score clearly better"),
        ([0.8, 0.82, 0.81], [0.81, 0.83, 0.819], "better than the kept ones, but only slightly"),
        ([0.8, 0.82, 0.81], [0.81, 0.81, 0.815], "about as well as all columns"),
        ([0.7, 0.72, 0.74], [0.85, 0.7, 0.75], "better than the kept ones, but the folds vary"),
        ([0.6, 0.45, 0.55], [0.5, 0.6, 0.45], "do not show that columns chosen this way predict"),
    ],
)
def test_the_conclusion_follows_the_scores(report, kept, every, said):
    path = report.scores.path
    by_size = np.column_stack([path.fold_scores[:, :-1], every])
    path = replace(path, chosen_scores=np.array(kept), fold_scores=by_size)
    text = words(replace(report, scores=replace(report.scores, path=path)))
    assert (said in text, text.count("clearly better")) == (True, said.count("clearly better"))


def test_copies_are_not_all_that_is_assumed_of_the_rows(table):
    X, y = np.tile(table.X[:50], (2, 1)), np.tile(table.two[:50], 2)
    report = gather(mg.GateSelector(k=0, effort=0.1).fit(X, y), X, y, "y", cv=2)
    assert re.search("grouped with their copies .* Otherwise .* independent", words(report))


def test_a_tiny_class_gets_a_warning(report):
    tiny = replace(report, rare=replace(report.rare, cases=4))
    assert "With only 4 rows of kind = fraud" in words(tiny)
    assert "With only" not in words(report)


def test_the_evidence_and_blanks_for_what_is_unknown(report):
    full = ColumnEvidence("a", 0, 0.25, 0.5, "alone", (), ("c", "d"), (0.002, 0.011), 0.03, 0, 0.04)
    old = ColumnEvidence("b", 1, np.nan, 0.1, "crowd", (), ("e",))
    text = words(replace(report, summary=Summary((full, old))))
    assert "1 a <0.001 0.040 0.250 ± 0.030 0.500 alone 2 b 0.100 as one of many" in text
    assert "a c (0.002), d (0.011) b e " in text
    assert "need not follow the drops" in text


def test_the_false_discovery_rate(report):
    assert "false discovery rate" not in words(report)
    assert "false discovery rate of 10%" in words(replace(report, fdr=0.1, is_k_given=False))


def test_hundreds_of_columns_are_folded_away(report):
    many = Summary(tuple(replace(report.summary[0], name=f"g{at}") for at in range(300)))
    shown, _, folded = render(replace(report, summary=many, scores="none")).partition("<details>")
    assert (shown.count("<b>g"), folded.count("<b>g")) == (20, 280)


@pytest.mark.parametrize("k", [None, 3])
def test_stability_shows_its_frequencies_threshold_and_bound(table, k):
    selector = mg.StabilitySelector(selector=mg.FilterSelector(k=2), k=k, random_state=0)
    text = words(gather(selector.fit(table.X, table.two), table.X, table.two, "y", cv=2))
    assert "rank column frequency p-value q-value" in text
    for rank, at in enumerate(selector.best_first(), 1):
        assert f"{rank} x{at} {selector.frequencies_[at]:.2f} " in text
    assert f"The threshold is {selector.threshold_:.2f}." in text
    assert f"expected number of false picks is {selector.expected_false_:.2g}." in text
    assert ("The bound does not apply" in text) == (k is not None)


def test_the_summarys_pairs_are_drawn_with_levels_in_order(mixed):
    selector = mg.GateSelector(k=3, effort=0.1, random_state=0).fit(mixed.X, mixed.y)
    selector._summary = replace(selector.summary(), interactions=(("town", "member"),))
    split = [(np.arange(200), np.arange(200, 400))]
    (pair,) = (report := gather(selector, mixed.X, mixed.y, "y", cv=split)).interactions
    groups = pd.Series(mixed.y).groupby([mixed.X.town.fillna("(missing)"), mixed.X.member])
    assert pair.down == ("Graz", "Oslo", "Lyon", "(missing)", "Bern")
    for at, town in enumerate(pair.down):
        for size, mean in zip(groups.size()[town], groups.mean()[town], strict=True):
            assert (size in pair.counts[at], f"{mean:.3g} ({size})" in words(report)) == (1, 1)
    assert "One fold cannot show" in words(report)


def test_leakage_is_checked_once(table, monkeypatch):
    calls, leaks = [], notes.leaks
    monkeypatch.setattr(notes, "leaks", lambda *given: calls.append(1) or leaks(*given))
    X = np.column_stack([table.X, table.two])
    report = gather(mg.FilterSelector(k=1).fit(X, table.two), X, table.two, "y", cv=2)
    text = words(report)
    assert (len(calls), text.count("'x6' gives the target away")) == (1, 1)
    assert ("Do not rely on these scores" in text, "clearly help" in text) == (True, False)


def test_another_score(fraud, tmp_path):
    selector, path = mg.FilterSelector(k=2).fit(*fraud), tmp_path / "page.html"
    with pytest.raises(ValueError, match="'r2' is not for classification"):
        mg.report.write_html(selector, *fraud, path, scoring="r2")
    mg.report.write_html(selector, *fraud, path, cv=2, scoring="accuracy")
    assert re.search(r"the accuracy is 0.9\d\d, against 0.950", path.read_text("utf-8"))


def test_folds_that_keep_too_few_columns_do_not_condemn_the_list(report):
    few = {"chosen_sizes": np.array([0, 1, 0]), "chosen_scores": np.array([0.5, 0.65, 0.5])}
    path = replace(report.scores.path, **few)
    text = words(replace(report, scores=replace(report.scores, path=path)))
    assert "That score understates the list below" in text
    assert ("do not show" in text, "clearly better" in text) == (False, False)
    assert "understates" not in words(report)
