import numpy as np
import pytest

from .samples import ROWS, assert_same_fit, da, dask, make_rows, on_dask, pair, spread

X, y = make_rows()


def never_computed():
    return spread(X).map_blocks(lambda rows: 1 / 0, meta=X[:0])


@pytest.mark.parametrize(
    "parameters", [{"max_bins": None}, {"max_bins": 257}, {"n_jobs": 0}, {"client": "tcp"}], ids=str
)
def test_options_are_refused_by_name_before_any_work(client, parameters):
    with pytest.raises(ValueError, match=f"^{next(iter(parameters))}"):
        on_dask.AdaBoostClassifier(**{"client": client} | parameters).fit(never_computed(), y)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_scikit_learn_tree_serves_only_as_a_description(client):
    tree = pytest.importorskip("sklearn.tree").DecisionTreeClassifier
    for foreign in (tree(ccp_alpha=0.1), pytest.importorskip("sklearn.naive_bayes").GaussianNB()):
        with pytest.raises(ValueError, match=r"estimator=.* can't be served on Dask"):
            pair(client, estimator=foreign)[0].fit(never_computed(), y)
    ours, local = pair(client, estimator=tree(max_depth=2), n_estimators=1)
    assert_same_fit(ours.fit(spread(X), y), local.fit(X, y))


def test_sparse_and_local_x(client):
    sparse = pytest.importorskip("scipy.sparse")
    ours = pair(client)[0]
    for meta in (sparse.csr_matrix(X[:0]), X[:0]):
        with pytest.raises(TypeError, match="Sparse X can't be used on Dask"):
            ours.fit(spread(X).map_blocks(sparse.csr_matrix, meta=meta), y)
    with pytest.raises(TypeError, match=r"use adaboost_c\.AdaBoostClassifier"):
        ours.fit(X, y)


def test_the_current_client_is_the_default(client):
    ours = on_dask.AdaBoostClassifier(n_estimators=1)
    with pytest.raises(ValueError, match="no Dask client"):
        ours.fit(spread(X), y)
    with client.as_current():
        assert ours.fit(spread(X), y).n_estimators_ == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((spread(X), None), "requires y"),
        ((dask.delayed(X), y), "X must be a Dask array or data frame"),
        ((spread(X), 3), "y must have a row for each sample"),
        ((spread(X), spread(y)[1:]), "X has 900 rows and y has 899"),
        ((spread(X), y, np.ones(5)), "X has 900 rows and sample_weight has 5"),
        ((spread(X)[:0], y[:0]), "0 samples"),
        ((spread(X[:, 0]), y), "must be 2-D"),
        ((da.ones((ROWS, 2, 2)), y), "a row for each sample"),
        ((spread(X), np.where(np.arange(ROWS) == 800, np.nan, y)), "y is missing"),
        ((spread(X), X[:, 0]), "continuous"),
        ((spread(X), [*y[:700].tolist(), *"ab" * 100]), "mixes labels"),
        ((spread(X), y, spread(np.zeros(ROWS))), "zero in every row"),
        ((spread(X), y, spread(np.arange(ROWS) - 1.0)), "sample_weight is negative"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data(client, arguments, message):
    with pytest.raises(ValueError, match=message):
        pair(client)[0].fit(*arguments)
