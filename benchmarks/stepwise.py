"""Stepwise selection against the literal loop of statsmodels fits, which is the reference for what it must choose.

    python -m benchmarks.stepwise [--rows 180000] [--candidates 100] [--max-factors 30]

At the full size the loop makes thousands of fits, so it runs for a long while.
"""

import argparse
import sys
import time
import warnings

import numpy as np
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from validator.builders.recipe.scorecard import Stepwise
from validator.builders.scorecard.candidates import WoeSample
from validator.builders.scorecard.stepwise import search
from validator.stats.design import SamplingDesign
from validator.workers import Workers


def synthetic(rows: int, candidates: int, seed: int = 0, *, weights: bool = False) -> tuple[WoeSample, WoeSample]:
    """Train, and a third as many rows of validation, as WoE. The candidates come in correlated families of five."""
    rng, size = np.random.default_rng(seed), rows + rows // 3
    shared = np.repeat(rng.normal(size=(-(-candidates // 5), size)), 5, axis=0)[:candidates]
    loading = rng.uniform(0.2, 0.95, (candidates, 1))
    latent = loading * shared + np.sqrt(1 - loading**2) * rng.normal(size=(candidates, size))
    effect = 0.45 * 0.93 ** rng.permutation(candidates) * (rng.random(candidates) < 0.6)
    outcome = rng.binomial(1, expit(effect @ latent - 2.9)).astype(float)
    weight = rng.choice([1.0, 2.0, 5.0], size) if weights else np.ones(size)
    woe = np.empty_like(latent)
    for at, values in enumerate(latent):
        bin_of = np.digitize(values, np.linspace(-1.2, 1.2, rng.integers(2, 8)))
        good, bad = (np.bincount(bin_of[:rows], (weight * side)[:rows]) + 0.5 for side in (1 - outcome, outcome))
        woe[at] = np.log(good / good.sum() / (bad / bad.sum()))[bin_of]
    train, validation = (
        WoeSample(woe[:, part].copy(), outcome[part], SamplingDesign.of(len(outcome[part]), weight[part]))
        for part in (slice(rows), slice(rows, None))
    )
    return train, validation


def literal(train: WoeSample, validation: WoeSample, limits: Stepwise) -> list[tuple[int, ...]]:
    """The model of each size, by fitting every candidate in full at every step."""
    covariance = np.cov(train.factors, aweights=train.design.weight)
    correlation = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))

    def merit(factors: list[int]) -> float:
        pairs = correlation[np.ix_(factors, factors)]
        if np.abs(np.tril(pairs, -1)).max() > limits.max_correlation:
            return -np.inf
        terms = sm.add_constant(train.factors[factors].T)
        with warnings.catch_warnings(action="ignore"):
            if train.design.weighted:
                model = sm.GLM(train.outcome, terms, sm.families.Binomial(), var_weights=train.design.weight)
                fit = model.fit(cov_type="HC0")
            else:
                fit = sm.Logit(train.outcome, terms).fit(disp=0)
        inflation = np.diag(np.linalg.inv(pairs))
        if fit.pvalues[1:].max() > limits.max_p_value or fit.params[1:].max() >= 0 or inflation.max() > limits.max_vif:
            return -np.inf
        aucs = [
            roc_auc_score(
                sample.outcome,
                sum(slope * sample.factors[factor] for factor, slope in zip(factors, fit.params[1:], strict=True)),
                sample_weight=sample.design.weight if sample.design.weighted else None,
            )
            for sample in (train, validation)
        ]
        return round(sum(aucs) - 1, 12)

    def best(models: list[list[int]]) -> tuple[float, list[int]]:
        return max(((merit(model), model) for model in models), key=lambda pair: pair[0], default=(-np.inf, []))

    def remaining() -> list[int]:
        return [factor for factor in range(len(correlation)) if factor not in chosen]

    chosen, path = [], []
    while len(chosen) < limits.max_factors:
        forward, chosen = best([[*chosen, factor] for factor in remaining()])
        if forward == -np.inf:
            break
        if limits.backward and len(chosen) > 1:
            backward, swapped = best([[*chosen[:-2], factor, chosen[-1]] for factor in remaining()])
            chosen = swapped if backward > forward else chosen
        path.append(tuple(chosen))
    return path


def main() -> None:
    """Time the search, and exit with 1 if the loop of statsmodels fits chooses otherwise."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("--rows", 180_000), ("--candidates", 100), ("--max-factors", 30), ("--seed", 0)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--without-loop", action="store_true", help="time the builder's search alone")
    asked = parser.parse_args()
    samples, limits = synthetic(asked.rows, asked.candidates, asked.seed), Stepwise(max_factors=asked.max_factors)

    with threadpool_limits(1):
        start = time.process_time()
        ours = [step.chosen for step in search(*samples, limits, Workers(1)).steps]
        fast = time.process_time() - start
        print(f"search: {len(ours)} factors in {fast:.1f} s of CPU time, on one thread", flush=True)
        if asked.without_loop:
            return
        reference = literal(*samples, limits)
        slow = time.process_time() - start - fast
    print(f"loop:   {len(reference)} factors in {slow:.1f} s, {slow / fast:.0f} times as long")
    print("The same model at every step." if ours == reference else f"They differ:\n{ours}\n{reference}")
    sys.exit(ours != reference)


if __name__ == "__main__":
    main()
