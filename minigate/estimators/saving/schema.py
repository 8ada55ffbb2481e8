"""The saved format's words, and where the code keeps the value of each.

In every table, the left side is the file's and never changes. The right side follows the code.
docs/format.md says what each word means.
"""

from dataclasses import dataclass
from typing import Any

lazy from minigate.encoding.placement import Place
lazy from minigate.estimators.summary import ColumnEvidence, Summary
lazy from minigate.estimators.trace import Trace
lazy from minigate.nn import tasks
lazy from minigate.prediction.encoding import Encoder, Numbering
lazy from minigate.prediction.predictor import Predictor
lazy from minigate.selection import Change, Constraints, Round
lazy from minigate.stats.columns import Standardiser
lazy from minigate.table.cells import Reading

FORMAT = 2


@dataclass(frozen=True)
class NotSaved:
    """Stands for a setting that is code or another library's object. Set it again to refit.

    Attributes
    ----------
    was : str
        The `repr` of the setting.
    """

    was: str


_ESTIMATOR = {
    "n_features": "n_features_in_",
    "feature_names": "feature_names_in_",
    "column_names": "_names",
    "requests": "_requests",
}
_SELECTOR = _ESTIMATOR | {
    "ranking": "ranking_",
    "scores": "scores_",
    "support": "support_",
    "task": "task_",
    "set_aside": "set_aside_",
    "rows_without_target": "rows_without_target_",
    "dependence": "dependence_",
    "fitted_with": "_given",
    "constraints": "_constraints",
    "output": "_sklearn_output_config",
}
_GATE_SELECTOR = _SELECTOR | {
    "n_iter": "n_iter_",
    "weighted": "weighted_",
    "summary": "_summary",
    "trace": "trace_",
    "explained": "explained_",
}
_GATE_MODEL = _GATE_SELECTOR | {"predictor": "_predictor", "column_types": "_readings"}
_LINEAR = {"coefficients": "coef_", "intercept": "intercept_"}

# For each public class, {key: attribute}. Settings need no table, since their names are public.
ESTIMATORS: dict[str, dict[str, str]] = {
    "GateSelector": _GATE_SELECTOR,
    "GateRegressor": _GATE_MODEL,
    "GateClassifier": _GATE_MODEL | {"classes": "classes_"},
    "FilterSelector": _SELECTOR | {"p_values": "_pvalues"},
    "PValueSelector": _SELECTOR | {"p_values": "pvalues_"},
    "LassoSelector": _SELECTOR | _LINEAR | {"alpha": "alpha_", "input_names": "input_names_"},
    "TreeSelector": _SELECTOR,
    "ForwardSelector": _SELECTOR,
    "BackwardSelector": _SELECTOR,
    "RFESelector": _SELECTOR,
    "StabilitySelector": _SELECTOR | {
        "frequencies": "frequencies_", "threshold": "threshold_",
        "expected_false": "expected_false_", "dense_signal": "dense_signal_",
    },
    "GDRegressor": _ESTIMATOR | _LINEAR | {
        "learning_rate": "learning_rate_", "cost_history": "cost_history_", "n_iter": "n_iter_",
        "stop_reason": "stop_reason_",
    },
}  # fmt: skip

# For each kind of record, its dataclass and {key: field}.
RECORDS: dict[str, tuple[Any, dict[str, str]]] = {
    "not_saved": (NotSaved, {"was": "was"}),
    "constraints": (Constraints, {"keep": "keep", "groups": "group"}),
    "summary": (Summary, {
        "columns": "columns", "notes": "notes", "interactions": "interactions",
        "left_out": "left_out", "targets": "targets",
    }),
    "column_evidence": (ColumnEvidence, {
        "name": "name", "position": "position", "drop": "drop", "correlation": "correlation",
        "role": "role", "partners": "partners", "stand_ins": "stand_ins",
        "stand_in_costs": "stand_in_costs", "drop_error": "drop_error", "p_value": "p_value",
        "q_value": "q_value", "serves": "serves",
    }),
    "trace": (Trace, {"rounds": "rounds"}),
    "round": (Round, {
        "stage": "stage", "added": "added", "removed": "removed", "kept": "kept",
        "unexplained": "unexplained",
    }),
    "change": (Change, {
        "name": "name", "position": "position", "evidence": "evidence", "log_p": "log_p",
    }),
    "column_type": (Reading, {"kind": "kind", "labels": "labels", "reason": "reason"}),
    "predictor": (Predictor, {
        "table_encoding": "number", "input_encoding": "encode", "networks": "networks",
        "baseline": "baseline", "task": "task", "target_scale": "target_scale",
        "slopes": "slopes", "intercepts": "intercepts", "least": "least",
    }),
    "table_encoding": (Numbering, {
        "dates": "dates", "with_missing": "gappy", "columns": "places", "medians": "centres",
    }),
    "column_encoding": (Place, {"missing": "gap", "levels": "by_level", "calendar_part": "part"}),
    "input_encoding": (Encoder, {
        "scale": "standardise", "quantiles": "knots", "values": "values", "ranks": "ranks",
        "n_curves": "curves",
    }),
    "scale": (Standardiser, {
        "magnitude": "size", "mean": "mean", "deviation": "spread", "varies": "varies",
    }),
}  # fmt: skip

TASKS = {
    "regression": tasks.REGRESSION,
    "binary": tasks.TWO_CLASSES,
    "multiclass": tasks.MANY_CLASSES,
}
