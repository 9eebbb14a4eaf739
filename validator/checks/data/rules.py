"""The check of the rules that the lender states for its own data."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import flagged_items, rates_on_each_side, sentences
from validator.declaration import Need, check
from validator.results import Block, Cell, Table, Unit, count, first_few, lead, say
from validator.study import Concern, Study, Trial

_RULES = Need(lambda study: study.spec.data.rules, say("No data rules are stated."), "data.rules")
"""The need for data rules in the spec."""
_BROKEN = Concern(
    limit="rule_breaches",
    title=say("Rows break the data rules"),
    observation=say("The rule {item} is broken by {rows} of the rows ({value})."),
    action=say("Correct the rows at their source, or leave them out under data.exclusions and say why."),
)
"""The concern that rows break one of the lender's data rules."""


@check("data.rules", say("The lender's own data rules"), needs=[_RULES], limits=["rule_breaches"])
def rules(study: Study) -> Iterator[Block]:
    """Tests the share of rows that break each of the spec's data rules."""
    rows: list[list[Cell]] = []
    shares = []
    for name, holds in study.portfolio.rules.items():
        broken = holds == 0
        breaches = count(broken.sum())
        doubt = say("A rule cannot be tested on any row.") if np.isnan(holds).all() else None
        trial = Trial(_BROKEN, doubt=doubt, details={"rows": breaches}, symptom=True)
        share = study.measure("rule_breaches", broken.mean(), Unit.PERCENT, item=name, trial=trial)
        rates = rates_on_each_side(study, broken)
        rows.append([name, study.spec.data.rules[name], breaches, share, count(np.isnan(holds).sum()), *rates])
        shares.append(share)

    failing = flagged_items(shares)
    wording = (
        say("Rules broken, of {all} stated: {names}.")
        if failing
        else say("Of {all} rules stated, none is broken by more rows than the policy allows.")
    )
    untested = next((share.doubt for share in shares if share.doubt), None)
    yield lead(sentences(wording.given(all=count(len(rows)), names=first_few(failing)), untested))
    yield Table(
        title=say("Each rule, on the rows that remain after exclusions"),
        columns=[
            say("Rule"),
            say("Condition"),
            say("Broken"),
            say("Share"),
            say("Untestable"),
            say("Default rate if broken"),
            say("Default rate otherwise"),
        ],
        rows=rows,
        note=say(
            "A row is untestable where a value that the condition needs is "
            "missing. Rows that break a rule stay in the data."
        ),
    )
