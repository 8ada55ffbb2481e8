"""`save` and `load`: an .npz file of plain arrays, and JSON that says where each belongs."""

import json
import math
import os
import re
import zipfile
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

import minigate
from minigate.autograd import Array
from minigate.nn import MLP, tasks
from minigate.prediction.encoding import Encoder, Numbering
from minigate.prediction.refit import Predictor
from minigate.selection.inputs.placement import Place
from minigate.selection.wishes import Wishes
from minigate.stats.columns import Standardiser
from minigate.table.cells import Reading
from minigate.table.files import replacing

from .base import Estimator
from .selector import Selector
from .summary import ColumnEvidence, Summary

FORMAT = 1
MAX_BYTES = 500_000_000
_MAX_ARRAYS = 10_000
_TREE = "minigate"
_ATTRIBUTE = re.compile(r"_[a-z_]+|[a-z_]+_")


@dataclass(frozen=True)
class NotSaved:
    """Stands for a setting that is code or another library's object. Set it again to refit."""

    was: str


# These names, and the fields of these classes, are the file format.
_RECORDS: dict[str, Any] = {
    "column evidence": ColumnEvidence, "encoder": Encoder, "not saved": NotSaved,
    "numbering": Numbering, "place": Place, "predictor": Predictor, "reading": Reading,
    "standardiser": Standardiser, "summary": Summary, "wishes": Wishes,
}  # fmt: skip
_RECORD_NAMES = {kind: name for name, kind in _RECORDS.items()}
_TASKS = {"regression": tasks.REGRESSION, "two": tasks.TWO_CLASSES, "many": tasks.MANY_CLASSES}


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to exactly this path, whole or not at all."""
    if not _is_ours(model):
        raise ValueError(f"save takes one of minigate's own estimators, not {model!r}")
    model._require_fit()
    arrays: list[Array] = []
    tree = json.dumps({"format": FORMAT, "model": _packed(model, arrays)}).encode()
    members: dict[str, Any] = {str(at): array for at, array in enumerate(arrays)}
    members[_TREE] = np.frombuffer(tree, np.uint8)
    _require_within_limits(len(arrays), len(tree) + sum(each.nbytes + 256 for each in arrays))
    with replacing(path) as file:
        np.savez_compressed(file, **members)


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator that `save` wrote. Nothing in the file is run as code."""
    with open(path, "rb") as file:
        try:
            arrays = _read_arrays(zipfile.ZipFile(file))
            tree = json.loads(arrays[_TREE].tobytes())
            if tree["format"] > FORMAT:
                raise _Refusal(
                    f"it has format {tree['format']}, and this minigate reads up to {FORMAT}; "
                    "install a newer one"
                )
            return _checked(_unpacked(tree["model"], arrays))
        except _Refusal as refusal:
            raise ValueError(f"cannot load {path}: {refusal}") from None
        except Exception as error:  # Damage can show as nearly any error, in any of these layers.
            raise ValueError(f"{path} is damaged, or is no minigate model ({error!r})") from error


class _Refusal(ValueError):
    """The file is sound, but not for this release to read."""


def _require_within_limits(arrays: int, size: int) -> None:
    if arrays >= _MAX_ARRAYS or size > MAX_BYTES:
        raise _Refusal(
            f"the model is too large, with {size:,} bytes in {arrays:,} arrays; "
            f"the limits are {MAX_BYTES:,} and {_MAX_ARRAYS:,}"
        )


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Array]:
    members, arrays = archive.infolist(), {}
    _require_within_limits(len(members) - 1, sum(member.file_size for member in members))
    for member in members:
        with archive.open(member) as stream:  # NumPy would trust the shape, and allocate it.
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            if stream.tell() + math.prod(shape) * max(dtype.itemsize, 1) != member.file_size:
                raise ValueError("an array does not have its stated size")
            stream.seek(0)
            array = np.lib.format.read_array(stream, allow_pickle=False)
        arrays[member.filename.removesuffix(".npy")] = array
    return arrays


def _is_ours(model: object) -> bool:
    name = type(model).__name__
    return isinstance(model, Estimator) and getattr(minigate, name, None) is type(model)


def _packed(value: Any, arrays: list[Array], is_setting: bool = False) -> Any:
    """JSON's own values stand for themselves. Any other becomes {its kind: its parts}."""

    def each(values: Any) -> list[Any]:
        return [_packed(one, arrays, is_setting) for one in values]

    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufUS":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.ndarray | list | tuple | range | set):
        kind = {tuple: "tuple", np.ndarray: "objects"}.get(type(value), "list")
        return {kind: each(value)}
    if isinstance(value, dict):
        return {"dict": [each(pair) for pair in value.items()]}
    if type(value) in _RECORD_NAMES:
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {_RECORD_NAMES[type(value)]: dict(zip(parts, each(parts.values()), strict=True))}
    if isinstance(value, MLP):
        return {"network": each(tensor.data for tensor in value.parameters())}
    if isinstance(value, tasks.Task):
        return {"task": next(name for name, task in _TASKS.items() if task == value)}
    if _is_ours(value):
        settings = value.get_params(deep=False)
        state = {k: _packed(v, arrays, k in settings) for k, v in value.__getstate__().items()}
        return {"estimator": [type(value).__name__, state]}
    if hasattr(value, "to_list") or hasattr(value, "tolist"):
        return _packed(list(value), arrays, is_setting)
    if is_setting:
        return _packed(NotSaved(repr(value)), arrays)
    raise ValueError(f"cannot save {value!r}; class labels must be numbers, booleans or text")


def _unpacked(packed: Any, arrays: dict[str, Array]) -> Any:
    if not isinstance(packed, dict):
        return packed
    ((kind, parts),) = packed.items()

    def each(values: Any) -> list[Any]:
        return [_unpacked(one, arrays) for one in values]

    match kind:
        case "array":
            return arrays[str(parts)]
        case "list":
            return each(parts)
        case "tuple":
            return tuple(each(parts))
        case "objects":
            return np.fromiter(each(parts), object)
        case "dict":
            return dict(map(each, parts))
        case "task":
            return _TASKS[parts]
        case "network":
            return _network(each(parts))
        case "estimator":
            return _estimator(parts[0], dict(zip(parts[1], each(parts[1].values()), strict=True)))
    return _RECORDS[kind](**dict(zip(parts, each(parts.values()), strict=True)))


def _network(parameters: list[Array]) -> MLP:
    network = MLP(1, [1] * (len(parameters) // 2 - 1))
    for tensor, values in zip(network.parameters(), parameters, strict=True):
        tensor.data = values
    return network


def _estimator(name: str, state: dict[str, Any]) -> Estimator:
    kind = getattr(minigate, name) if name in minigate.__all__ else None
    if not (isinstance(kind, type) and issubclass(kind, Estimator)):
        raise ValueError(f"there is no estimator {name!r}")
    model = kind()
    for key in state.keys() - vars(model).keys():
        if not _ATTRIBUTE.fullmatch(key) or hasattr(kind, key):
            raise ValueError(f"a {name} has no {key!r}")
    vars(model).update(state)
    return model


def _checked(model: Any) -> Any:
    """Try the model once, so that a file that cannot work fails here and not later."""
    columns = model.n_features_in_
    if isinstance(model, Selector):
        ranks = np.sort(model.ranking_)
        if len(ranks) != columns or (ranks != np.arange(1, columns + 1)).any():
            raise ValueError("the ranking is not whole")
        if not np.array_equal(model.ranking_ <= model.k_, model.support_):
            raise ValueError("the kept columns are not the best")
        model.get_feature_names_out()
    elif model.coef_.shape != (columns,):
        raise ValueError("the coefficients are not whole")
    if hasattr(model, "predict"):
        model.predict(np.full((1, columns), np.nan if isinstance(model, Selector) else 0.0))
    return model
