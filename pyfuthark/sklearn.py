"""scikit-learn transformers over the Futhark kernel. They need the `sklearn` extra."""

from typing import TYPE_CHECKING, Any, Literal, Self

import narwhals
import numpy as np

from pyfuthark.decomposition import kernel
from pyfuthark.decomposition.arrays import Floats
from pyfuthark.decomposition.bad_values import Demands, naming_bad_values
from pyfuthark.decomposition.conversion import as_target
from pyfuthark.decomposition.fitting import pca, quantile_normalize
from pyfuthark.decomposition.labels import frame
from pyfuthark.decomposition.model import spreads_of
from pyfuthark.decomposition.settings import (
    Missing,
    Ties,
    check_choice,
    check_ties,
    optional_count,
    switch,
)
from pyfuthark.support.extras import require

if not TYPE_CHECKING:
    require("sklearn", "sklearn")

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

__all__ = ["QuantileNormalizer", "QuantilePCA"]

_FLOATS = [np.float64, np.float32]


class _Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    missing: str

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "raise"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An argument that is newer than the pickle gets its default.
        super().__setstate__(type(self)().get_params() | state)

    def _validated(self, X: Any, **checks: Any) -> Floats:
        if np.ma.is_masked(X):
            raise TypeError("X is a masked array, whose mask would be lost: mark gaps with NaN")
        # Before 1.9, scikit-learn misses a Polars table's names, and matches columns by position.
        table = narwhals.from_native(X, eager_only=True, pass_through=True)
        X = table.to_pandas() if isinstance(table, narwhals.DataFrame) else X
        finite = True if self.missing == "raise" else "allow-nan"
        values: Floats = validate_data(self, X, dtype=_FLOATS, ensure_all_finite=finite, **checks)
        return values


class QuantileNormalizer(OneToOneFeatureMixin, _Transformer):  # type: ignore[misc]
    """Give every sample (row) the distribution that was learnt from the training samples.

    scikit-learn's own `QuantileTransformer` is another thing: it reshapes each feature.

    Args:
        target: A distribution to use instead of learning one.
        ties: "midrank" (limma) or "mean" (qnorm).
        log2: Start with log2(x + 1).
        missing: Refuse NaN ("raise"), or "keep" it in place, as limma does.
        threads: The default is every usable core.

    Attributes:
        target_: The distribution, ascending.
    """

    def __init__(
        self,
        *,
        target: object = None,
        ties: Ties = "midrank",
        log2: bool = False,
        missing: Literal["raise", "keep"] = "raise",
        threads: int | None = None,
    ) -> None:
        self.target = target
        self.ties = ties
        self.log2 = log2
        self.missing = missing
        self.threads = threads

    def fit(self, X: Any, y: object = None) -> Self:
        self._fit_normalized(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self._fit_normalized(X)

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        normalized: Floats = quantile_normalize(
            self._validated(X, reset=False),
            target=self.target_,
            ties=self.ties,
            log2=self.log2,
            threads=self.threads,
        )
        return normalized

    def _fit_normalized(self, X: Any) -> Floats:
        check_choice("missing", self.missing, "raise", "keep")
        check_ties(self.ties)
        ties, threads = self.ties, optional_count("threads", self.threads)
        log2 = switch("log2", self.log2)
        values = self._validated(X, ensure_min_features=2)
        given = None if self.target is None else as_target(self.target, values.dtype)
        with naming_bad_values(values, Demands(ranked=True, log2=log2)):
            normalized, target = kernel.normalize(
                values, target=given, ties=ties, log2=log2, threads=threads
            )
        self.target_ = target.copy()
        return normalized


class QuantilePCA(ClassNamePrefixFeaturesOutMixin, _Transformer):  # type: ignore[misc]
    """Quantile normalisation and exact PCA in one step, with the arguments of `pyfuthark.pca`.

    Args:
        whiten: Give each component's scores unit variance. One that has none stays at 0.

    Attributes:
        model_: The fitted model, which can be saved.
        components_, mean_: As in scikit-learn's `PCA`, over the features in `model_.used`.
        explained_variance_, explained_variance_ratio_, n_components_: As in that `PCA`.
        target_: The distribution that samples are given, or None.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        quantile: bool = True,
        ties: Ties = "midrank",
        log2: bool = False,
        top: int | None = None,
        scale: bool = False,
        missing: Missing = "raise",
        min_value: float | None = None,
        min_samples: int | float | None = None,
        whiten: bool = False,
        threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.quantile = quantile
        self.ties = ties
        self.log2 = log2
        self.top = top
        self.scale = scale
        self.missing = missing
        self.min_value = min_value
        self.min_samples = min_samples
        self.whiten = whiten
        self.threads = threads

    def fit(self, X: Any, y: object = None) -> Self:
        arguments = self.get_params()
        switch("whiten", arguments.pop("whiten"))
        least_features = 2 if self.quantile else 1
        values = self._validated(X, ensure_min_samples=2, ensure_min_features=least_features)
        # With the ids, a saved `model_` can still match features by name.
        ids = getattr(self, "feature_names_in_", None)
        x = values if ids is None else frame(values, getattr(X, "index", None), ids)
        model = self.model_ = pca(x, **arguments)
        self.components_ = np.asarray(model.components)
        self.mean_ = np.asarray(model.mean)
        self.explained_variance_ = np.asarray(model.explained_variance)
        self.explained_variance_ratio_ = np.asarray(model.explained_variance_ratio)
        self.target_ = model.target
        self.n_components_ = self._n_features_out = model.n_components
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self._whitened(np.array(self.fit(X).model_.scores))

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        values = self._validated(X, reset=False)
        missing = self.model_.settings.filling
        return self._whitened(self.model_.transform(values, missing=missing, threads=self.threads))

    def inverse_transform(self, X: Any) -> Floats:
        """The normalised samples that scores stand for, over the features in `model_.used`.

        Normalisation forgets a sample's own distribution, so neither it nor `log2` is undone.
        """
        check_is_fitted(self)
        scores = check_array(X, dtype=_FLOATS, order="C", copy=True)
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {self.n_components_} components"
            )
        if self.whiten:
            scores *= spreads_of(self.model_)
        basis = np.ascontiguousarray(self.model_.basis, scores.dtype)
        return kernel.reconstruct(scores, basis, threads=self.threads)

    def _whitened(self, scores: Floats) -> Floats:
        if not self.whiten:
            return scores
        spreads = spreads_of(self.model_)
        whitened = np.zeros_like(scores)
        np.divide(scores, spreads, out=whitened, where=spreads > 0)
        return whitened
