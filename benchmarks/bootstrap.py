"""The paired bootstrap of two models' AUC, beside the usual loop over scikit-learn.

python -m benchmarks.bootstrap [--rows 307511] [--replicates 1000]
"""

import argparse
import time

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from validator.performance.models import auc_statistic
from validator.stats.bootstrap import Bootstrap
from validator.stats.design import SamplingDesign
from validator.stats.ranking import Ranking
from validator.workers import Workers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=307_511)
    parser.add_argument("--replicates", type=int, default=1000)
    asked = parser.parse_args()
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-2.85, 1, asked.rows)
    outcome = rng.binomial(1, expit(log_odds)).astype(float)
    scores = [log_odds + rng.normal(0, noise, asked.rows) for noise in (0.5, 0.2)]

    def ours() -> np.ndarray:
        design, workers = SamplingDesign.of(asked.rows), Workers()
        bootstrap = Bootstrap(design, asked.replicates, (0,), lambda task, batches: workers.map(task, batches, ""))
        statistics = [auc_statistic(Ranking.of(score), outcome, design) for score in scores]
        (first, _), (second, _) = bootstrap.draws(statistics)
        return (second - first).replicates

    def loop() -> np.ndarray:
        draws = (rng.integers(0, asked.rows, asked.rows) for _ in range(asked.replicates))
        return np.array([np.diff([roc_auc_score(outcome[rows], score[rows]) for score in scores]) for rows in draws])

    print("| Method | Time | 95% interval of the difference in AUC |\n|---|--:|--:|")
    for name, method in (("validator, with KS as well", ours), ("scikit-learn in a loop", loop)):
        start = time.perf_counter()
        low, high = np.quantile(method(), [0.025, 0.975])
        print(f"| {name} | {time.perf_counter() - start:.1f} s | {low:.4f} to {high:.4f} |", flush=True)


if __name__ == "__main__":
    main()
