"""Times the explainability chapter for a 500-tree LightGBM model, beside the plain library calls on the same rows.

Run `python -m benchmarks.explanations`. The plain calls take minutes; `--ours-only` leaves them out.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.workload import Workload
from validator.checks import explainability
from validator.checks.explainability.context import explanation_contexts
from validator.checks.explainability.feature_importance import leading_features, reviewed_shap
from validator.errors import Problems
from validator.loaders import load_portfolio, open_models
from validator.policy import read_policy
from validator.settings import read_toml
from validator.spec import read_spec
from validator.study import Study
from validator.workers import Workers

_CORES = 2
_TREES = 500


@contextmanager
def _timed(step: str) -> Iterator[None]:
    """Print how long the block takes."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{step:<58}{time.perf_counter() - wall:7.1f} s, {time.process_time() - cpu:6.1f} s of CPU", flush=True)


def _model_file(spec_path: Path) -> Path:
    """The LightGBM model, trained on first use."""
    path, features = spec_path.with_name("boosted.txt"), read_toml(spec_path)["data"]["features"]
    if not path.exists():
        train = pd.read_parquet(spec_path.with_name("loans.parquet")).query("sample == 'train'")
        inputs = train[features].astype(dict.fromkeys(train[features].select_dtypes(exclude="number"), "category"))
        settings = {"objective": "binary", "learning_rate": 0.03, "num_threads": 1, "verbosity": -1}
        lightgbm.train(settings, lightgbm.Dataset(inputs, train["defaulted"]), _TREES).save_model(path)
    return path


def _study(spec_path: Path, model_file: Path) -> Study:
    """A study of the workload with that model alone."""
    raw, problems = read_toml(spec_path), Problems()
    raw["data"]["path"] = spec_path.with_name("loans.parquet")
    raw["models"] = {"boosted": {"file": model_file}}
    raw["explain"] = {"directions": {"feature_000": "riskier", "feature_001": "riskier"}}
    spec = open_models(read_spec(raw, problems), problems)
    portfolio = load_portfolio(spec, None, problems, _CORES)
    return Study(spec, portfolio, read_policy(None, problems), Workers(_CORES))


def _time_libraries(study: Study, model_file: Path) -> None:
    """Time shap and scikit-learn on the rows that the chapter used."""
    import shap
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.inspection import partial_dependence, permutation_importance

    booster, (model,) = lightgbm.Booster(model_file=model_file), explanation_contexts(study)

    class Classifier(ClassifierMixin, BaseEstimator):
        classes_ = np.array([0, 1])

        def fit(self) -> None:
            """scikit-learn asks for it."""

        def __sklearn_is_fitted__(self) -> bool:
            return True

        def predict_proba(self, inputs: pd.DataFrame) -> np.ndarray:
            chance = np.asarray(booster.predict(inputs, num_threads=_CORES))
            return np.column_stack([1 - chance, chance])

    ours, shuffled = reviewed_shap(study, model), model.reviewed.first(model.rows_to_shuffle)
    with _timed(f"shap.TreeExplainer, {len(ours.rows):,} holdout rows"):
        values = shap.TreeExplainer(booster).shap_values(ours.rows.inputs)
    assert np.allclose(values, ours.contributions.values)
    with _timed("partial_dependence with ICE, 4 features"):
        for feature in leading_features(study, model)[:4]:
            inputs, name = model.reviewed.first(1_000).inputs, model.predictor.names[feature]
            partial_dependence(Classifier(), inputs, [name], grid_resolution=20, kind="both")
    with _timed(f"permutation_importance, {len(shuffled):,} holdout rows, 5 shuffles"):
        permutation_importance(Classifier(), shuffled.inputs, shuffled.loans.outcome, scoring="roc_auc", random_state=0)


def main() -> None:
    """Time the chapter, then the libraries."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "validator-benchmarks")
    parser.add_argument("--ours-only", action="store_true")
    options, workload = parser.parse_args(), Workload()
    spec_path = workload.spec_path(options.cache)
    if not spec_path.exists():
        workload.write(options.cache)
    model_file = _model_file(spec_path)
    with _timed(f"Loading and scoring {workload.rows:,} rows"):
        study = _study(spec_path, model_file)
    with _timed("The whole chapter"), threadpool_limits(1):
        for check in explainability.CHAPTER.checks:
            with _timed(f"  {check.id}"):
                check.blocks(study)
    (model,) = explanation_contexts(study)
    print(f"It explained {model.rows_to_explain:,} holdout rows and shuffled {model.rows_to_shuffle:,}.")
    if not options.ours_only:
        _time_libraries(study, model_file)


if __name__ == "__main__":
    main()
