import io
import json
import os
import re
import shutil
import zipfile
from dataclasses import astuple, make_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import minigate as mg
from minigate.estimators.base import Estimator
from minigate.estimators.saving import FORMAT, archive, schema
from minigate.estimators.saving.migration import from_format_1

FIXTURES = Path(__file__).parent / "format_1"
FORMATS = range(1, FORMAT + 1)
GATES = {"effort": 0.3, "random_state": 0}
MODELS = {
    "gates": mg.GateSelector(keep=["member"], feature_groups=[("size", "seen")], **GATES),
    "classifier": mg.GateClassifier(k=3, **GATES),
    "regressor": mg.GateRegressor(k=4, keep="seen", **GATES),
    "filter": mg.FilterSelector(k=2).set_output(transform="pandas"),
    "pvalue": mg.PValueSelector(),
    "lasso": mg.LassoSelector(),
    "trees": mg.TreeSelector(trees=10, random_state=0),
    "forward": mg.ForwardSelector(estimator=Ridge(), cv=KFold(2), k=2),
    "backward": mg.BackwardSelector(),
    "rfe": mg.RFESelector(k=0.5),
    "stability": mg.StabilitySelector(selector=mg.ForwardSelector(k=3), pairs=4, random_state=0),
    "descent": mg.GDRegressor(),
}


def data_for(name, mixed):
    y = np.array(["low", "mid", "high"])[np.digitize(mixed.y, [0, 2])]
    X = mixed.X[["size", "member"]].fillna(0) if name == "descent" else mixed.X
    return X, y if name == "classifier" else mixed.y


def plain_round(each):
    """By the fields that the manual names, so that neither printing nor a new field changes it."""
    changes = {
        way: [[one.name, one.position, one.evidence, one.log_p] for one in getattr(each, way)]
        for way in ("added", "removed")
    }
    return {"stage": each.stage, "kept": each.kept, "unexplained": each.unexplained} | changes


def answers(model, X):
    """All that a user can ask of it, as JSON holds it."""
    found = {name: getattr(model, name) for name in dir(model) if name[0] != "_" == name[-1]}
    for name in "predict", "predict_proba":
        found |= {name: getattr(model, name)(X[:8])} if hasattr(model, name) else {}
    if hasattr(model, "transform"):
        found |= {"kept": model.get_feature_names_out(), "two": model.resized(2).get_support()}
        found |= {"gives": type(model.transform(X)).__name__}
    found |= (
        {"summary": [each.matters for each in model.summary()]} if hasattr(model, "summary") else {}
    )
    found |= {"trace_": [*map(plain_round, model.trace_)]} if "trace_" in found else {}
    return {name: np.asarray(value).tolist() for name, value in found.items()}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(mixed, tmp_path, name):
    X, y = data_for(name, mixed)
    model = MODELS[name].fit(X, y)
    mg.save(model, tmp_path / "model")
    loaded = mg.load(tmp_path / "model")
    assert (type(loaded), os.listdir(tmp_path)) == (type(model), ["model"])
    assert json.dumps(answers(loaded, X)) == json.dumps(answers(model, X))
    assert name == "forward" or repr(loaded) == repr(model)
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert all(arrays[key].dtype.kind in "biufU" for key in arrays)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("number", FORMATS)
def test_a_file_of_every_format_still_opens(mixed, number, name):
    """Never write these files again. A new format gets a folder of its own."""
    folder = FIXTURES.with_name(f"format_{number}")
    assert tree_of(folder / f"{name}.npz")["format"] == number
    found = answers(mg.load(folder / f"{name}.npz"), data_for(name, mixed)[0])
    for key, expected in json.loads((folder / "answers.json").read_text())[name].items():
        if np.asarray(expected).dtype.kind == "f":
            assert_allclose(found[key], expected, rtol=1e-4, atol=1e-6)
        else:
            assert found[key] == expected


def test_a_setting_that_is_code_is_left_behind_and_says_so(table, tmp_path):
    mg.save(mg.RFESelector(k=2, estimator=Ridge()).fit(table.X, table.two), tmp_path / "m.npz")
    with pytest.raises(ValueError, match=r"NotSaved\(was='Ridge\(\)'\)"):
        mg.load(tmp_path / "m.npz").fit(table.X, table.two)


@pytest.fixture
def file(table, tmp_path):
    mg.save(mg.FilterSelector(k=2).fit(table.X, table.two), tmp_path / "m.npz")
    return tmp_path / "m.npz"


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_file_alone(file, fault):
    before, model = file.read_bytes(), mg.load(file)
    with patch.object(os, "fsync", side_effect=fault), pytest.raises(fault):
        mg.save(model.resized(1), file)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])


def test_what_cannot_be_saved(file):
    for model, message in (Ridge(), "minigate's own"), (mg.GateSelector(), "not fitted"):
        with pytest.raises(ValueError, match=message):
            mg.save(model, file)
    with pytest.raises(ValueError, match="no folder"):
        mg.save(mg.load(file), file.parent / "absent" / "m.npz")


def tree_of(file):
    with np.load(file) as stored:
        return json.loads(stored["minigate"].tobytes())


def edit(file, old, new):
    with np.load(file) as stored:
        arrays = dict(stored)
    tree = arrays["minigate"].tobytes().replace(old.encode(), new.encode())
    np.savez(file, **arrays | {"minigate": np.frombuffer(tree, np.uint8)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 2', '"format": 3', "format 3.*install a newer"),
        ('"format": 2', '"format": 0', "no format 0"),
        ("FilterSelector", "load", "no estimator 'load'"),
        ('"scores"', '"transform"', "has no 'transform'"),
        ('"statistic"', '"transform"', "has no 'transform'"),
        ('"scores"', '"scores_"', "has no 'scores_'"),
        ('"groups"', '"group"', "has no 'group'"),
        ('"n_features": 6', '"n_features": 7', "ranking is not whole"),
    ],
)
def test_an_edited_file_is_refused(file, old, new, message):
    edit(file, old, new)
    with pytest.raises(ValueError, match=message):
        mg.load(file)


@pytest.fixture
def old_file(tmp_path):
    return shutil.copy(FIXTURES / "filter.npz", tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FilterSelector", "load", "no estimator 'load'"),
        ('"task_"', '"transform"', "has no 'transform'"),
        ('"n_features_in_": 7', '"n_features_in_": 8', "ranking is not whole"),
    ],
)
def test_an_edited_file_of_format_1_is_refused(old_file, old, new, message):
    edit(old_file, old, new)
    with pytest.raises(ValueError, match=message):
        mg.load(old_file)


def test_a_users_own_attribute_in_format_1_is_left_out_with_a_warning(old_file):
    edit(old_file, '"task_"', '"note_": "mine", "task_"')
    with pytest.warns(UserWarning, match=r"left out \['note_'\]"):
        assert mg.load(old_file).k_ == 2


@pytest.mark.parametrize("name", MODELS)
def test_a_file_of_format_1_loses_nothing_when_saved_again(mixed, tmp_path, name):
    X, model = data_for(name, mixed)[0], mg.load(FIXTURES / f"{name}.npz")
    mg.save(model, tmp_path / "m")
    assert json.dumps(answers(mg.load(tmp_path / "m"), X)) == json.dumps(answers(model, X))
    migrated, left_out = from_format_1(tree_of(FIXTURES / f"{name}.npz"))
    before, after = (each["model"]["estimator"] for each in (migrated, tree_of(tmp_path / "m")))
    assert (before["state"].keys(), left_out) == (after["state"].keys(), [])


def test_the_migration_reaches_nested_estimators_and_leaves_a_users_words_alone():
    words = {"dict": [["_wishes", "two"]]}
    inner = {"gate": {"not saved": {"was": "f"}}, "_predictor": {"predictor": {
        "task": {"task": "two"}, "networks": {"tuple": [{"network": [1, 2, 3, 4]}]},
    }}}  # fmt: skip
    outer = {"selector": {"estimator": ["GateClassifier", inner]}, "set_aside_": words}
    tree, _ = from_format_1({"format": 1, "model": {"estimator": ["StabilitySelector", outer]}})
    network = {"network": {"weights": [1, 2], "biases": [3, 4]}}
    predictor = {"predictor": {"task": {"task": "binary"}, "networks": {"tuple": [network]}}}
    selector = {
        "class": "GateClassifier",
        "settings": {"gate": {"not_saved": {"was": "f"}}},
        "state": {"predictor": predictor},
    }
    assert tree["model"]["estimator"] == {
        "class": "StabilitySelector",
        "settings": {"selector": {"estimator": selector}},
        "state": {"set_aside": words},
    }


@pytest.mark.parametrize("name", [name for name in MODELS if name != "descent"])
def test_a_resized_selector_comes_back(mixed, tmp_path, name):
    model = mg.load(FIXTURES / f"{name}.npz").resized(1).set_output(transform="pandas")
    mg.save(model, tmp_path / "m")
    loaded = mg.load(tmp_path / "m")
    assert (repr(loaded), vars(loaded).keys()) == (repr(model), vars(model).keys())
    assert loaded.transform(mixed.X).equals(model.transform(mixed.X))


def test_what_the_schema_does_not_know_is_not_saved(file, monkeypatch):
    before, model = file.read_bytes(), mg.load(file)
    model._new = 1
    with pytest.raises(ValueError, match="FilterSelector: the format has no key for '_new'"):
        mg.save(model, file)
    del model._new
    model.scores_ = (record := make_dataclass("Round", ["added", "removed"]))(1, 2)
    with pytest.raises(ValueError, match="Round: the format has no record"):
        mg.save(model, file)
    monkeypatch.setitem(schema.RECORDS, "round", (record, {"added": "added"}))
    with pytest.raises(ValueError, match="Round: the format has no key for 'removed'"):
        mg.save(model, file)
    assert file.read_bytes() == before


def test_renaming_private_names_changes_only_the_schema(old_file, tmp_path, monkeypatch):
    mg.save(mg.load(old_file), tmp_path / "before")
    record = make_dataclass("Renamed", ["first", "second"])
    keys = {"keep": "first", "groups": "second"}
    monkeypatch.setitem(schema.RECORDS, "constraints", (record, keys))
    monkeypatch.setitem(schema.ESTIMATORS["FilterSelector"], "constraints", "_renamed")
    for file in old_file, tmp_path / "before":
        model = mg.load(file)
        assert (type(model._renamed), astuple(model._renamed)[1]) == (record, None)
        mg.save(model, tmp_path / "after")
        assert tree_of(tmp_path / "after") == tree_of(tmp_path / "before")


def test_every_public_estimator_is_in_the_schema():
    classes = [each for name in mg.__all__ if isinstance(each := getattr(mg, name), type)]
    estimators = {each.__name__ for each in classes if issubclass(each, Estimator)}
    assert estimators == schema.ESTIMATORS.keys() == {type(m).__name__ for m in MODELS.values()}


def test_every_word_of_the_schema_is_documented():
    page = (Path(__file__).parents[2] / "docs/format.md").read_text("utf-8")

    def words(section, row=""):
        text = page.split(f"## {section}\n")[1].split("\n## ")[0]
        lines = [line for line in text.splitlines() if line.startswith(f"| {row}")]
        return set(re.findall("`([^`]+)`", "".join(lines)))

    assert schema.TASKS.keys() - words("Values", "`task`") == set()
    for name, keys in schema.ESTIMATORS.items():
        assert {name, *keys} - words("An estimator's state") == set()
    for kind, (record, keys) in schema.RECORDS.items():
        # The values of a Literal field are written to files too.
        hints = [getattr(each, "__value__", each) for each in get_type_hints(record).values()]
        choices = [each for each in hints if get_origin(each) is Literal]
        values = {value for each in choices for value in get_args(each)}
        assert {kind, *keys, *values} - words("Records", f"`{kind}`") == set()


def test_no_pickle_is_read_and_no_stated_size_is_trusted(file, monkeypatch):
    with monkeypatch.context() as small:
        small.setattr(archive, "MAX_BYTES", 1000)
        with pytest.raises(ValueError, match=r"too large.*limits are 1,000"):
            mg.load(file)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (2**50,)}
    )
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("minigate.npy", header.getvalue())
    with pytest.raises(ValueError, match="stated size"):
        mg.load(file)
    np.savez(file, minigate=np.array([print]))
    with pytest.raises(ValueError, match="damaged"):
        mg.load(file)


def test_random_damage_is_refused_or_harmless(file):
    whole, rng, expected, refused = file.read_bytes(), np.random.default_rng(0), mg.load(file), []
    for _ in range(400):
        damaged = bytearray(whole[: rng.integers(len(whole))] if rng.random() < 0.1 else whole)
        for at in rng.integers(len(damaged) or 1, size=rng.integers(1, 3) * bool(damaged)):
            damaged[at] = rng.integers(256)
        file.write_bytes(damaged)
        try:
            assert_array_equal(mg.load(file).scores_, expected.scores_)
        except ValueError as error:
            refused.append(str(file) in str(error))
    assert (all(refused), len(refused) > 200) == (True, True)


def test_an_index_of_names_is_saved_as_a_list(mixed, tmp_path):
    mg.save(mg.FilterSelector(keep=mixed.X.columns[1:3]).fit(mixed.X, mixed.y), tmp_path / "m")
    assert mg.load(tmp_path / "m").keep == ["size", "shop"]
