"""What callers pass to a classifier, as lists and arrays. Nothing here imports pandas."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from nextlabel.learning.arrays import Floats


def strings(given: Any, noun: str) -> list[str]:
    """From a list, an array, a Series or a frame of one column, by position and not by index."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"Pass a list of {noun}s.")
    if hasattr(given, "__array__"):
        array = np.asarray(given, object)
        if array.shape[1:] not in [(), (1,)]:
            raise ValueError(f"Pass one column of {noun}s. This has the shape {array.shape}.")
        given = array.ravel()
    values = list(given)
    for position, value in enumerate(values):
        if not isinstance(value, str):
            raise TypeError(
                f"The {noun} at position {position} is {reprlib.repr(value)}, not a string. "
                "Drop or fill missing values, and convert any others to strings."
            )
    return values


def is_table_of_numbers(given: Any) -> bool:
    return getattr(given, "ndim", None) == 2 and np.asarray(given).dtype.kind in "biuf"


def vectors(given: ArrayLike, n_texts: int) -> Floats:
    """(texts, dimensions). With no texts, there may be any number."""
    array = np.asarray(given, np.float32)
    if not (len(array) or n_texts):
        return array
    if array.ndim != 2 or n_texts not in (0, len(array)):
        raise ValueError("Pass a list of vectors, with one for each text.")
    (faulty,) = np.nonzero(~np.isfinite(array).all(axis=1))
    if len(faulty):
        raise ValueError(f"The vector at position {faulty[0]} has a missing or infinite number.")
    return array


def class_sets(given: Any, columns: list[str]) -> list[set[str]]:
    """From a list of classes for each text, or from a table of 0 and 1 with these columns."""
    table = given.toarray() if sparse.issparse(given) else np.asarray(given, object)
    if table.ndim == 1 and any(isinstance(label, str) for label in table):
        raise TypeError("The model is multi-label, so pass a list of labels for each text.")
    if table.ndim != 2 or not table.size or isinstance(table[0, 0], str):
        return [set(strings(classes, "label")) for classes in table]
    if table.shape[1] != len(columns) or not np.isin(table, [0, 1]).all():
        raise ValueError(f"Pass a table of 0 and 1, with the {len(columns)} columns of `classes_`.")
    return [{columns[column] for column in np.flatnonzero(row)} for row in table]
