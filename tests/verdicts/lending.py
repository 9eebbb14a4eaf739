"""Applicants whose every outcome is known before any is hidden, and short ways to compare two models on them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.support import ECONOMICS, run

MODELS = {"old": {"pd": "old"}, "new": {"pd": "new"}}
CUTOFF = {"kind": "cutoff", "pd": 0.1}


def share(rate):
    return {"kind": "approval_rate", "rate": rate}


def applicants(seed=0, rows=20_000, new_noise=0.4, unseen_effect=0.0):
    """Each model has the calibrated PD of a latent risk, seen through its own noise. The champion's noise is 0.8."""
    random = np.random.default_rng(seed)
    risk, unseen = random.normal(size=(2, rows))
    nodes, masses = np.polynomial.hermite_e.hermegauss(15)

    def seen_through(noise):
        trust = 1 / (1 + noise**2)
        likely = trust * random.normal(risk, noise)[:, None] + np.sqrt(1 - trust) * nodes
        return expit(-2.3 + 1.2 * likely) @ masses / masses.sum()

    true_pd = expit(-2.3 + 1.2 * risk + unseen_effect * unseen)
    return pd.DataFrame(
        {
            "old": seen_through(0.8),
            "new": seen_through(new_noise),
            "y": (random.random(rows) < true_pd).astype(float),
            "amount": random.lognormal(8.5, 0.7, rows),
            "term_months": 36,
            "true_pd": true_pd,
            "unseen": unseen,
        }
    )


def best(scores, rate=0.75):
    return scores.rank() <= rate * len(scores)


def earned(table, pds):
    """Over 36 months at a margin of 12%, a repaid loan earns 18% of its amount. A default loses 60%."""
    return table.amount * (0.18 - 0.78 * pds)


def true_gain(table):
    return ((1.0 * best(table.new) - best(table.old)) * earned(table, table.y)).sum()


def booked(table, approved=None):
    return table.assign(y=table.y.where(best(table.old) if approved is None else approved))


def compare(table, only="comparison.profit", **spec):
    return run(table, only, **{"models": MODELS, "economics": ECONOMICS, "rule": share(0.75)} | spec)


def with_rule(rule, pd="new"):
    return MODELS | {"new": {"pd": pd, "rule": rule}}


def chart_ends(outcome, check):
    charts = [block for block in outcome.check(check).blocks if block.kind == "chart"]
    return {max(series.x) for chart in charts for series in chart.series if series.style == "line"}
