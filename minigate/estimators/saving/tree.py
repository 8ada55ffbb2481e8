"""From an estimator to a JSON tree and its arrays, and back, by the schema."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

import minigate
lazy from minigate.autograd import Array
lazy from minigate.estimators.base import Estimator
lazy from minigate.nn import MLP, tasks

lazy from .schema import ESTIMATORS, RECORDS, TASKS, NotSaved


def is_ours(model: object) -> bool:
    """Whether it is of a public class itself. A subclass is code, which a file cannot hold."""
    name = type(model).__name__
    return name in ESTIMATORS and getattr(minigate, name) is type(model)


def packed(value: Any, arrays: list[Array], is_setting: bool = False) -> Any:
    """JSON's own values stand for themselves. Any other becomes {its kind: its parts}."""

    def each(values: Any) -> list[Any]:
        return [packed(one, arrays, is_setting) for one in values]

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
    for kind, (record, keys) in RECORDS.items():
        if type(value) is record:
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return {kind: _under_keys(value, parts, keys, arrays)}
    if isinstance(value, MLP):
        weights, biases = (each(t.data for t in part) for part in (value.weights, value.biases))
        return {"network": {"weights": weights, "biases": biases}}
    if isinstance(value, tasks.Task) and value in TASKS.values():
        return {"task": next(name for name, task in TASKS.items() if task == value)}
    if is_ours(value):
        name, state = type(value).__name__, value.__getstate__()
        settings = {k: packed(state.pop(k), arrays, True) for k in value.get_params(deep=False)}
        state = _under_keys(value, state, ESTIMATORS[name], arrays)
        return {"estimator": {"class": name, "settings": settings, "state": state}}
    if hasattr(value, "to_list") or hasattr(value, "tolist"):
        return packed(list(value), arrays, is_setting)
    if is_setting:
        return packed(NotSaved(repr(value)), arrays)
    if is_dataclass(value):
        raise ValueError(f"cannot save a {type(value).__name__}: the format has no record for it")
    raise ValueError(f"cannot save {value!r}; class labels must be numbers, booleans or text")


def _under_keys(
    owner: object, parts: dict[str, Any], keys: dict[str, str], arrays: list[Array]
) -> dict[str, Any]:
    if unknown := sorted(parts.keys() - keys.values()):
        raise ValueError(
            f"cannot save this {type(owner).__name__}: the format has no key for {unknown[0]!r}"
        )
    return {key: packed(parts[name], arrays) for key, name in keys.items() if name in parts}


def unpacked(node: Any, arrays: dict[str, Array]) -> Any:
    """The inverse of `packed`. Only what the schema names is built or set."""
    if not isinstance(node, dict):
        return node
    ((kind, parts),) = node.items()

    def each(values: Any) -> list[Any]:
        return [unpacked(one, arrays) for one in values]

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
            return TASKS[parts]
        case "network":
            return MLP.with_parameters(each(parts["weights"]), each(parts["biases"]))
        case "estimator":
            return _estimator(parts["class"], parts["settings"], parts["state"], arrays)
    record, keys = RECORDS[kind]
    return record(**_under_names(kind, parts, keys, arrays))


def _under_names(
    owner: str, parts: dict[str, Any], keys: dict[str, str], arrays: dict[str, Array]
) -> dict[str, Any]:
    if unknown := sorted(parts.keys() - keys.keys()):
        raise ValueError(f"a {owner} has no {unknown[0]!r}")
    return {keys[key]: unpacked(part, arrays) for key, part in parts.items()}


def _estimator(
    name: str, settings: dict[str, Any], state: dict[str, Any], arrays: dict[str, Array]
) -> Estimator:
    if name not in ESTIMATORS:
        raise ValueError(f"there is no estimator {name!r}")
    model: Estimator = getattr(minigate, name)()
    known = {setting: setting for setting in model.get_params(deep=False)}
    vars(model).update(_under_names(name, settings, known, arrays))
    vars(model).update(_under_names(name, state, ESTIMATORS[name], arrays))
    return model
