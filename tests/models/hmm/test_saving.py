import json
from dataclasses import is_dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from models import (
    EmissionSpec,
    FactorialChainSpec,
    Topology,
    fit_factorial_nhmm,
    fit_gmm_nhmm,
    fit_hmm,
    fit_nhmm,
    load_hmm,
    save_hmm,
)
from tests.models.hmm.plain import random_hmm

pytestmark = pytest.mark.filterwarnings("ignore::models.hmm.IdentifiabilityWarning")
Z = pd.DataFrame(np.random.default_rng(0).normal(3, 2, (300, 2)), columns=["höhe", "b"])
BANDED = [(i, j) for i in "abc" for j in "abc" if {i, j} != {"a", "c"}]
# What only fitting needs.
NOT_SAVED = {"_training", "_design", "_driven", "_regularization"}


def data(kind):
    return pd.DataFrame(random_hmm(0, kind).sample(300, seed=0)[0]).add_prefix("x")


def banded(kind):
    return Topology(
        n_states=3, state_names=list("abc"), allowed_transitions=BANDED, emission=EmissionSpec(type=kind)
    )


def assert_same(loaded, original):
    assert type(loaded) is type(original) or isinstance(original, float | np.bool_)
    if isinstance(original, LogisticRegression):
        assert_array_equal(loaded.predict_proba(Z), original.predict_proba(Z))
    elif isinstance(original, dict):
        for key in original.keys() - NOT_SAVED:
            assert_same(loaded[key], original[key])
    elif isinstance(original, list):
        for pair in zip(loaded, original, strict=True):
            assert_same(*pair)
    elif is_dataclass(original) or hasattr(original, "__dict__"):
        assert_same(vars(loaded), vars(original))
    else:
        assert_array_equal(loaded, original, strict=True)


def factorial():
    chains = [FactorialChainSpec("vol", 2), FactorialChainSpec("trend", 2)]
    return fit_factorial_nhmm(chains, data("gaussian"), {"vol": Z}, lengths=[100, 200])


CASES = {
    **{
        kind: (lambda kind=kind: fit_hmm(banded(kind), data(kind)), kind, None)
        for kind in ("gaussian", "gmm", "student_t", "categorical", "poisson")
    },
    "known parameters": (lambda: random_hmm(0), "gaussian", None),
    "two stages": (
        lambda: fit_nhmm(banded("gaussian"), data("gaussian"), Z, min_transitions=90),
        "gaussian",
        Z,
    ),
    "joint": (lambda: fit_gmm_nhmm(banded("gmm"), data("gmm"), Z, method="joint"), "gmm", Z[["b", "höhe"]]),
    "factorial": (factorial, "gaussian", None),
}


@pytest.mark.parametrize("case", CASES)
def test_a_model_comes_back_from_strict_json_to_the_last_bit(case, tmp_path):
    build, kind, covariates = CASES[case]
    model, first, second = build(), tmp_path / "first.json", tmp_path / "second.json"
    save_hmm(model, first)
    json.loads(first.read_text(), parse_constant=pytest.fail)
    loaded = load_hmm(first)
    assert_same(loaded, model)
    assert_array_equal(loaded.filter(data(kind), covariates), model.filter(data(kind), covariates))
    save_hmm(loaded, second)
    assert second.read_text() == first.read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format is 2"),
        ({"kind": "Path"}, "'Path' is missing or unknown"),
        ({"transmat": [[1, 1], [1, 1]]}, "sum to 1"),
        ({"logits": [[[0]]]}, "logits do not match"),
        ({"topology": {"n_states": 3}}, "number of states"),
        ({"emissions": None}, "not a model"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(change, message, tmp_path):
    path = tmp_path / "model.json"
    save_hmm(fit_nhmm(Topology(), data("gaussian"), Z, method="joint"), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        load_hmm(path)


def test_what_is_not_a_model_is_neither_saved_over_a_file_nor_loaded(tmp_path):
    path = tmp_path / "notes.json"
    path.write_text("notes")
    with pytest.raises(TypeError, match="takes an HMM"):
        save_hmm(Topology(), path)
    with pytest.raises(ValueError, match=r"notes\.json is not a model"):
        load_hmm(path)
    assert path.read_text() == "notes"
