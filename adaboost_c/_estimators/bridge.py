"""scikit-learn's estimator protocol, without importing it unless the user's program has."""

import copy
import functools
import html
import inspect
import sys
from typing import Any, ClassVar, Self


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's, in a program without it."""


def not_fitted(estimator: object) -> Exception:
    kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
    return kind(f"This {type(estimator).__name__} is not fitted yet. Call 'fit' first.")


@functools.cache
def _read_signature(kind: Any) -> dict[str, Any]:
    return {name: p.default for name, p in sorted(inspect.signature(kind).parameters.items())}


def defaults_of(estimator: object) -> dict[str, Any]:
    kind: Any = type(estimator)
    return _read_signature(kind)


def is_default(value: Any, default: Any) -> bool:
    if type(default) is float and type(value) is int:
        value = float(value)
    return value is default or (type(value) is type(default) and value == default)


class SklearnProtocol:
    _estimator_type: ClassVar[str]
    #: The metadata that each method can be routed.
    _routed: ClassVar[dict[str, tuple[str, ...]]] = {
        "fit": ("sample_weight", "X_val", "y_val", "sample_weight_val", "callback"),
        "score": ("sample_weight",),
    }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters; with ``deep``, also those of ``estimator``."""
        params = {name: getattr(self, name) for name in defaults_of(self)}
        inner = params["estimator"]
        if deep and hasattr(inner, "get_params") and not isinstance(inner, type):
            params |= {f"estimator__{name}": value for name, value in inner.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters, such as ``n_estimators`` or ``estimator__max_depth``."""
        nested = {
            name.removeprefix("estimator__"): params.pop(name)
            for name in list(params)
            if name.startswith("estimator__")
        }
        valid, inner = defaults_of(self), params.get("estimator", vars(self)["estimator"])
        if unknown := sorted(params.keys() - valid.keys()):
            raise ValueError(
                f"Invalid parameter {unknown[0]!r} for estimator {type(self).__name__}. Valid "
                f"parameters are: {list(valid)}."
            )
        if nested and not hasattr(inner, "set_params"):
            name = next(iter(nested))
            raise ValueError(
                f"estimator__{name} needs an estimator with set_params, not {inner!r}. For the "
                f"built-in trees, set {name} itself."
            )
        if nested:
            inner.set_params(**nested)
        vars(self).update(params)
        return self

    def set_fit_request(self, **requests: Any) -> Self:
        """Say which metadata a scikit-learn router should pass to ``fit``."""
        return self._request("fit", requests)

    def set_score_request(self, **requests: Any) -> Self:
        """Say which metadata a scikit-learn router should pass to ``score``."""
        return self._request("score", requests)

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for method, names in self._routed.items():
            for name in names:
                alias = vars(self).get("_requests", {}).get((method, name))
                getattr(routing, method).add_request(param=name, alias=alias)
        return routing

    def _request(self, method: str, requests: dict[str, Any]) -> Self:
        from sklearn import get_config
        from sklearn.utils.metadata_routing import UNCHANGED

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "This method is only available when metadata routing is enabled. Enable it with "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        if unknown := requests.keys() - self._routed[method]:
            raise TypeError(f"Unexpected args: {unknown} in {method}.")
        changed = {(method, name): v for name, v in requests.items() if v is not UNCHANGED}
        for (_, name), alias in changed.items():
            getattr(self.get_metadata_routing(), method).add_request(param=name, alias=alias)
        self._requests = vars(self).get("_requests", {}) | changed
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        params = {name: clone(value, safe=False) for name, value in self.get_params(False).items()}
        twin = type(self)(**params)
        if "_requests" in vars(self):
            twin._requests = copy.copy(self._requests)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, get_tags

        tags = Tags(estimator_type=self._estimator_type, target_tags=TargetTags(required=True))
        if self._estimator_type == "classifier":
            tags.classifier_tags = ClassifierTags(multi_label=vars(self)["algorithm"] == "MH")
        else:
            tags.regressor_tags = RegressorTags()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if hasattr(inner := vars(self)["estimator"], "__sklearn_tags__"):
            tags.input_tags.sparse = get_tags(inner).input_tags.sparse
            tags.input_tags.allow_nan = get_tags(inner).input_tags.allow_nan
        return tags

    def __repr__(self) -> str:
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params(False).items()
            if not is_default(value, defaults_of(self)[name])
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _repr_html_(self) -> str:
        if sklearn := sys.modules.get("sklearn.utils"):
            return sklearn.estimator_html_repr(self)
        return f"<pre>{html.escape(repr(self))}</pre>"
