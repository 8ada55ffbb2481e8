"""From the JSON tree of format 1 to that of format 2. The arrays stay as they are.

Both formats are fixed, so no name here follows a renaming in the code.
"""

import re
from typing import Any

_ATTRIBUTE = re.compile(r"_[a-z_]+|[a-z_]+_")  # Any other name was a setting.
_STATE = {
    "n_features_in_": "n_features", "feature_names_in_": "feature_names", "_names": "column_names",
    "ranking_": "ranking", "scores_": "scores", "support_": "support", "task_": "task",
    "set_aside_": "set_aside", "rows_without_target_": "rows_without_target",
    "_wishes": "constraints", "_sklearn_output_config": "output", "n_iter_": "n_iter",
    "weighted_": "weighted", "_summary": "summary", "_predictor": "predictor",
    "_readings": "column_types", "classes_": "classes", "_pvalues": "p_values",
    "pvalues_": "p_values", "coef_": "coefficients", "intercept_": "intercept", "alpha_": "alpha",
    "input_names_": "input_names", "frequencies_": "frequencies", "threshold_": "threshold",
    "expected_false_": "expected_false", "learning_rate_": "learning_rate",
    "cost_history_": "cost_history", "stop_reason_": "stop_reason",
}  # fmt: skip
# Each record's new kind, and those of its keys that changed.
_RECORDS: dict[str, tuple[str, dict[str, str]]] = {
    "not saved": ("not_saved", {}),
    "wishes": ("constraints", {"group": "groups"}),
    "summary": ("summary", {}),
    "column evidence": ("column_evidence", {}),
    "reading": ("column_type", {}),
    "predictor": ("predictor", {"number": "table_encoding", "encode": "input_encoding"}),
    "numbering": (
        "table_encoding",
        {"gappy": "with_missing", "places": "columns", "centres": "medians"},
    ),
    "place": ("column_encoding", {"gap": "missing", "by_level": "levels", "part": "calendar_part"}),
    "encoder": (
        "input_encoding",
        {"standardise": "scale", "knots": "quantiles", "curves": "n_curves"},
    ),
    "standardiser": ("scale", {"size": "magnitude", "spread": "deviation"}),
}
_TASKS = {"regression": "regression", "two": "binary", "many": "multiclass"}


def from_format_1(tree: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The tree in format 2, and the attributes left out: format 1 also held a user's own."""
    left_out: list[str] = []

    def estimator(name: str, parts: dict[str, Any]) -> dict[str, Any]:
        settings, state = {}, {}
        for key, part in parts.items():
            if key in _STATE:
                state[_STATE[key]] = converted(part)
            elif _ATTRIBUTE.fullmatch(key):
                left_out.append(key)
            else:
                settings[key] = converted(part)
        return {"class": name, "settings": settings, "state": state}

    def converted(node: Any) -> Any:
        if isinstance(node, list):
            return [converted(each) for each in node]
        if not isinstance(node, dict):
            return node
        ((kind, parts),) = node.items()
        match kind:
            case "array" | "list" | "tuple" | "objects" | "dict":
                return {kind: converted(parts)}
            case "task":
                return {kind: _TASKS[parts]}
            case "network":
                layers = len(parts) // 2
                return {kind: {"weights": parts[:layers], "biases": parts[layers:]}}
            case "estimator":
                return {kind: estimator(*parts)}
        kind, keys = _RECORDS[kind]
        return {kind: {keys.get(key, key): converted(part) for key, part in parts.items()}}

    return {"format": 2, "model": converted(tree["model"])}, left_out
