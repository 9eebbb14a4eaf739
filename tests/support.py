"""A seeded synthetic table of loans, and short ways to run checks on a table and read what they say."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import validator
from validator.language import Language

ECONOMICS = {"interest_rate": 0.24, "funding_rate": 0.10, "operating_cost": 0.02, "lgd": 0.60}
MONEY = {"economics": ECONOMICS, "rule": {"kind": "approval_rate", "rate": 0.7}}
TWO_MODELS = {"old": {"pd": "pd_weak"}, "new": {"pd": "pd"}}
ROLES = ("id", "borrower", "sample", "date", "weight", "amount", "term_months")


def loans(rows=4000, seed=0, samples=("train", "test")):
    """`pd` is the true PD, from x1 and x2. `pd_weak` sees x1 alone and is calibrated too. `noise` tells nothing."""
    random = np.random.default_rng(seed)
    x1, x2, noise = random.normal(size=(3, rows))
    true_pd = expit(-2 + 0.8 * x1 + x2)
    nodes, masses = np.polynomial.hermite_e.hermegauss(15)
    table = pd.DataFrame(
        {
            "id": np.arange(rows),
            "y": (random.random(rows) < true_pd).astype(float),
            "pd": true_pd,
            "pd_weak": expit(-2 + 0.8 * x1[:, None] + nodes) @ masses / masses.sum(),
            "x1": x1,
            "x2": x2,
            "noise": noise,
            "region": random.choice(["east", "north", "south"], rows),
            "amount": random.integers(10, 100, rows) * 100.0,
            "term_months": random.choice([12, 24, 36, 48], rows),
        }
    )
    return table.assign(sample=np.resize(samples, rows)) if samples else table


def counted(*groups, **constants):
    """A table from groups like (90, 10, {"x": 1}): that many goods and bads with those values."""
    rows = [values | {"y": y} for goods, bads, values in groups for y in [0] * goods + [1] * bads]
    return pd.DataFrame(rows).assign(**constants)


def odds_times(pds, factor):
    return expit(logit(pds) + np.log(factor))


def run(table, only=None, *, data=None, jobs=1, checks=(), may_crash=False, **spec):
    """Keywords are spec keys. The target is `y`, the model `m` reads `pd`, and a column named for a role has it."""
    table = pd.DataFrame(table)
    roles = {role: role for role in ROLES if role in table}
    whole = {"replicates": 200, "models": {"m": {"pd": "pd"}}, "data": {"target": "y"} | roles | (data or {})} | spec
    outcome = Run(validator.validate(whole, table, only=only, jobs=jobs, checks=checks).results)
    crashes = {check.id: check.reason for check in outcome.results.checks if check.state == "failed"}
    assert may_crash or not crashes, crashes
    return outcome


def showing_everyone(folder):
    """The spec key for a policy that shows groups of any size, so that a few loans can be worked out by hand."""
    (folder / "everyone.toml").write_text("[evidence]\nmin_people = 1\n")
    return {"policy": str(folder / "everyone.toml")}


def words(message):
    return Language().text(message).replace("\N{NO-BREAK SPACE}", " ")


def prose(blocks):
    return " ".join(words(block.message) for block in blocks if block.kind == "text")


class Run:
    def __init__(self, results):
        self.results = results

    def metrics(self, name, **parts):
        """`parts` are any of model, sample, item and check."""
        named = [one for one in self.results.metrics if one.metric == name]
        return [one for one in named if all(getattr(one, part) == value for part, value in parts.items())]

    def metric(self, name, **parts):
        found = self.metrics(name, **parts)
        assert len(found) == 1, f"{name} {parts} matches {[one.key for one in found]}"
        return found[0]

    def value(self, name, **parts):
        return self.metric(name, **parts).value

    def check(self, check_id):
        return next(check for check in self.results.checks if check.id == check_id)

    def lead(self, check_id):
        return prose(block for block in self.check(check_id).blocks if getattr(block, "role", None) == "lead")

    def text(self, check_id):
        """All the check's paragraphs."""
        return prose(self.check(check_id).blocks)

    def reason(self, check_id):
        """Why the check declined to run."""
        assert self.check(check_id).state == "not_run"
        return self.check(check_id).reason

    def findings(self, check_id=None, **parts):
        """`parts` are any of a finding's fields, such as model, limit or rating."""
        found = [one for one in self.results.findings if check_id in (None, one.check)]
        return [one for one in found if all(getattr(one, part) == value for part, value in parts.items())]

    def finding(self, check_id=None, **parts):
        found = self.findings(check_id, **parts)
        assert len(found) == 1, f"{check_id} {parts} matches {[one.id for one in found]}"
        return found[0]

    def finding_text(self, check_id=None, **parts):
        found = self.finding(check_id, **parts)
        return " ".join(map(words, [found.title, *found.observations, found.action]))

    @property
    def summary(self):
        return f"{words(self.results.summary.headline)} {prose(self.results.summary.conclusion)}"
