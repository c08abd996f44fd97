"""scikit-learn's and river's interfaces, and saving, over one state."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from heatward import storage
from heatward.arrays import Floats, Ints
from heatward.drift.explanation import Explanation
from heatward.errors import HeatwardError

FORMAT_VERSION = 1
MAX_FEATURES = 2000
MAX_CLASSES = 1000
MAX_MAGNITUDE = 1e30


@dataclass
class Vocabulary:
    """Feature names, and labels in order of arrival: a label's place is its code."""

    features: list[Any]
    labels: list[Any] = field(default_factory=list)


class StreamClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Subclasses see float rows and integer label codes, and keep what they learn in `state_`."""

    _state_type: ClassVar[type]
    _takes_missing: ClassVar[bool]
    random_state: Any
    state_: Any

    @abstractmethod
    def _new_state(self, features: int, seed: int) -> Any: ...

    @abstractmethod
    def _fit_block_rows(self, rows: int) -> int:
        """How many rows make a block when `fit` is given this many."""

    @abstractmethod
    def _learn(self, rows: Floats, codes: Ints, *, whole_block: bool) -> None: ...

    @abstractmethod
    def _chances(self, rows: Floats) -> Floats:
        """[row, code]. It must not change the state."""

    @abstractmethod
    def _explain(self, rows: Floats) -> Explanation: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_missing
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget everything, then learn the rows in order, a block at a time."""
        rows, codes = self._labelled(X, y, reset=True)
        blocks = max(round(len(rows) / self._fit_block_rows(len(rows))), 1)
        for block in zip(np.array_split(rows, blocks), np.array_split(codes, blocks), strict=True):
            self._learn(*block, whole_block=True)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn the next block. `classes` is optional: new labels may appear at any time."""
        rows, codes = self._labelled(X, y, reset=not self.__sklearn_is_fitted__())
        if classes is not None:
            self._encode(np.asarray(classes).tolist())
        self._learn(rows, codes, whole_block=True)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Columns follow `classes_`. The rows are one block: each may influence the others."""
        return self._chances(self._unlabelled(X))[:, self._code_of_class]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def explain(self, X: ArrayLike) -> Explanation:
        """Each member's divergence and weight for this block, and which features drifted."""
        return self._explain(self._unlabelled(X))

    def learn_one(self, x: Mapping[Any, Any], y: Any) -> None:
        if y is None or y != y:
            raise HeatwardError("A row without a label cannot be learned.")
        fitted = self.__sklearn_is_fitted__()
        row = self._row(x, self.vocabulary_.features if fitted else list(x))
        if not fitted:
            self._begin(list(x))
        self._learn(
            row, self._encode([y.item() if isinstance(y, np.generic) else y]), whole_block=False
        )

    def predict_proba_one(self, x: Mapping[Any, Any]) -> dict[Hashable, float]:
        """Empty until something has been learned, as in river."""
        if not self.__sklearn_is_fitted__():
            return {}
        chances = self._chances(self._row(x, self.vocabulary_.features))[0].tolist()
        return dict(sorted(zip(self.vocabulary_.labels, chances, strict=True)))

    def predict_one(self, x: Mapping[Any, Any]) -> Any:
        chances = self.predict_proba_one(x)
        return max(chances, key=chances.__getitem__, default=None)

    def save(self, path: storage.PathLike) -> None:
        """Write a versioned safetensors file, atomically. Learning resumes exactly after `load`."""
        check_is_fitted(self)
        content = {
            "parameters": self._saved_parameters(),
            "vocabulary": self.vocabulary_,
            "state": self.state_,
        }
        try:
            storage.save(path, type(self).__name__, FORMAT_VERSION, content)
        except TypeError as error:
            raise HeatwardError(
                f"Only text and numbers can be saved as names and labels: {error}."
            ) from None

    @classmethod
    def load(cls, path: storage.PathLike, **parameters: Any) -> Self:
        """`parameters` replace the saved ones."""
        saved = storage.load(path, cls.__name__, FORMAT_VERSION)
        model = cls._from_parameters(saved["parameters"] | parameters)
        model._adopt(storage.rebuild(Vocabulary, saved["vocabulary"]))
        model._index_labels(model.vocabulary_.labels)
        model.state_ = storage.rebuild(cls._state_type, saved["state"])
        return model

    def _saved_parameters(self) -> dict[str, Any]:
        seed = self.random_state if isinstance(self.random_state, int) else None
        return self.get_params(deep=False) | {"random_state": seed}

    @classmethod
    def _from_parameters(cls, parameters: dict[str, Any]) -> Self:
        return cls(**parameters)

    def _begin(self, features: list[Any]) -> None:
        if not 0 < len(features) <= MAX_FEATURES:
            raise HeatwardError(
                f"A stream needs 1 to {MAX_FEATURES} features, not {len(features)}."
            )
        self.state_ = self._new_state(
            len(features), int(check_random_state(self.random_state).randint(2**31 - 1))
        )
        self._adopt(Vocabulary(features))

    def _adopt(self, vocabulary: Vocabulary) -> None:
        self.vocabulary_, self.n_features_in_ = vocabulary, len(vocabulary.features)
        self._codes: dict[Any, int] = {}
        if all(isinstance(name, str) for name in vocabulary.features):
            self.feature_names_in_ = np.array(vocabulary.features, object)

    def _labelled(self, X: ArrayLike, y: ArrayLike, *, reset: bool) -> tuple[Floats, Ints]:
        rows, labels = validate_data(self, X, y, reset=reset, **self._checks())
        self._check_values(rows)
        if labels.dtype.kind not in "iubU":
            check_classification_targets(labels)
        if reset:
            self.__dict__.pop("classes_", None)
            self._begin(list(getattr(self, "feature_names_in_", range(rows.shape[1]))))
        distinct, positions = np.unique(labels, return_inverse=True)
        return rows, self._encode(distinct.tolist())[positions]

    def _unlabelled(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._check_values(validate_data(self, X, reset=False, **self._checks()))

    def _checks(self) -> dict[str, Any]:
        return {
            "dtype": np.float64,
            "order": "C",
            "force_writeable": True,
            "ensure_all_finite": False,
        }

    def _check_values(self, rows: Floats) -> Floats:
        if not np.abs(rows).max() <= MAX_MAGNITUDE:
            if (np.abs(rows) > MAX_MAGNITUDE).any():
                raise HeatwardError(
                    f"A feature is infinite or beyond {MAX_MAGNITUDE:g}. Blank or rescale it."
                )
            if not self._takes_missing:
                raise HeatwardError(
                    f"{type(self).__name__} cannot use missing values (NaN). Impute them, or use "
                    "DriftEnsemble."
                )
        return rows

    def _row(self, x: Mapping[Any, Any], features: list[Any]) -> Floats:
        values = [x.get(name) for name in features]
        if len(x) != len(features) or None in values:
            unknown = x.keys() - set(features)
            if unknown and len(unknown) == len(x):
                raise HeatwardError(
                    f"The row has none of the features learned, which include {features[:5]}."
                )
            if unknown:
                warnings.warn(
                    f"Ignoring features that the first row lacked: {unknown}", stacklevel=3
                )
        try:
            row = np.array([values], float)
        except (ValueError, TypeError) as error:
            raise HeatwardError(f"Features must be numbers ({error}). Encode text first.") from None
        return self._check_values(row)

    def _encode(self, labels: list[Any]) -> Ints:
        if new := [label for label in dict.fromkeys(labels) if label not in self._codes]:
            self._index_labels(self.vocabulary_.labels + new)
        return np.array([self._codes[label] for label in labels], np.int32)

    def _index_labels(self, labels: list[Any]) -> None:
        if len(labels) > MAX_CLASSES:
            raise HeatwardError(
                f"There are over {MAX_CLASSES} different labels. Check that they are classes."
            )
        if len({isinstance(label, str) for label in labels}) > 1:
            raise HeatwardError("The labels mix text and numbers. Use one kind throughout.")
        self.vocabulary_.labels = labels
        self._codes = {label: code for code, label in enumerate(labels)}
        self._code_of_class = np.argsort(np.array(labels))
        self.classes_: NDArray[Any] = np.array(labels)[self._code_of_class]
