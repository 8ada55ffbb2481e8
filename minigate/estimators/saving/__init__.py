"""`save` and `load`. docs/format.md describes the file."""

import os
import warnings
from typing import Any

import numpy as np

lazy from minigate.autograd import Array
lazy from minigate.estimators.base import Estimator
lazy from minigate.estimators.selector import Selector

lazy from .archive import Refusal, read_archive, write_archive
lazy from .migration import from_format_1
lazy from .schema import FORMAT, NotSaved
lazy from .tree import is_ours, packed, unpacked

__all__ = ["NotSaved", "load", "save"]


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to exactly this path, whole or not at all.

    Parameters
    ----------
    model : estimator
        Any of minigate's, fitted.
    path : str or path-like
        The file to write. No suffix is added.

    Raises
    ------
    ValueError
        If the model is not fitted, is too large, or holds something that the format does not know.
    """
    if not is_ours(model):
        raise ValueError(f"save takes one of minigate's own estimators, not {model!r}")
    model._require_fit()
    arrays: list[Array] = []
    write_archive(path, {"format": FORMAT, "model": packed(model, arrays)}, arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read the estimator that `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path-like
        A file from this release or an earlier one.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, is too large, or has a newer format.
    """
    left_out: list[str] = []
    with open(path, "rb") as file:
        try:
            tree, arrays = read_archive(file)
            if tree["format"] == 1:
                tree, left_out = from_format_1(tree)
            if tree["format"] > FORMAT:
                raise Refusal(
                    f"it has format {tree['format']}, and this minigate reads up to {FORMAT}; "
                    "install a newer one"
                )
            if tree["format"] != FORMAT:
                raise ValueError(f"there is no format {tree['format']}")
            model = _checked(unpacked(tree["model"], arrays))
        except Refusal as refusal:
            raise ValueError(f"cannot load {path}: {refusal}") from None
        except Exception as error:  # Damage can show as nearly any error, in any of these layers.
            raise ValueError(f"{path} is damaged, or is no minigate model ({error!r})") from error
    if left_out:
        message = f"{path} holds attributes that minigate did not set; left out {left_out}"
        warnings.warn(message, stacklevel=2)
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
        model.predict(
            dict.fromkeys(model._names or model.get_feature_names_out())
            if isinstance(model, Selector)
            else np.zeros((1, columns))
        )
    return model
