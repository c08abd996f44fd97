"""The classifiers that can be a K-L ensemble's members, and their description as plain data."""

from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError, check_choice

PUBLISHED = {
    "cart": DecisionTreeClassifier(),
    "knn": KNeighborsClassifier(n_neighbors=7),
    "svm": SVC(C=1, gamma="auto"),
}


def train_member(member: Any, rows: Floats, codes: Ints, seed: int, *, scale: bool) -> Any:
    if isinstance(member, str):
        member = PUBLISHED[check_choice("member", member, PUBLISHED)]
    if codes.min() == codes.max():  # many classifiers refuse a single class
        return DummyClassifier().fit(rows, codes)
    model = clone(member)
    for name, value in model.get_params().items():
        if name.endswith("random_state") and value is None:
            model.set_params(**{name: seed})
        if name.endswith("n_neighbors") and value > len(rows):
            model.set_params(**{name: len(rows)})
    return (make_pipeline(StandardScaler(), model) if scale else model).fit(rows, codes)


def describe(value: Any) -> Any:
    """scikit-learn's own estimators become plain data; anything else must be given to `load`."""
    if isinstance(value, BaseEstimator) and type(value).__module__.startswith("sklearn."):
        parameters = {name: describe(item) for name, item in value.get_params(deep=False).items()}
        return {
            "estimator": [type(value).__module__, type(value).__name__],
            "parameters": parameters,
        }
    if isinstance(value, list | tuple):
        return {"tuple" if isinstance(value, tuple) else "list": [describe(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[describe(key), describe(item)] for key, item in value.items()]}
    if value is None or isinstance(value, str | int | float) or hasattr(value, "dtype"):
        return value
    return {"foreign": type(value).__name__}


def from_description(value: Any) -> Any:
    match value:
        case {"estimator": [module, name], "parameters": parameters}:
            # Names come from a file, so nothing but scikit-learn's estimators may be built.
            inside = module.startswith("sklearn.") and not {
                "tests",
                "conftest",
                "_build_utils",
            } & set(module.split("."))
            kind = getattr(import_module(module), name, None) if inside else None
            if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
                raise HeatwardError(
                    f"The saved member {name} is not in scikit-learn. Pass member= to load()."
                )
            return kind(**{key: from_description(item) for key, item in parameters.items()})
        case {"list": items}:
            return [from_description(item) for item in items]
        case {"tuple": items}:
            return tuple(map(from_description, items))
        case {"dict": items}:
            return {from_description(key): from_description(item) for key, item in items}
        case {"foreign": name}:
            raise HeatwardError(
                f"The saved member uses {name}, which is code. Pass the same member= to load()."
            )
    return value
