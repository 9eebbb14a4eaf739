"""Reading what the data holds of a lending strategy: its decisions, its segments' cut-offs and a live test's arms."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from validator.column_names import column_key
from validator.errors import InputError, Problems, did_you_mean
from validator.loaders.derived import evaluate_conditions
from validator.loaders.roles.plan import rule_place
from validator.loaders.roles.values import RoleReader
from validator.portfolio import NO_ARM, Strategy
from validator.spec import Spec
from validator.spec.rule import Cutoff, Rule
from validator.stats.arrays import Flags, Floats, Ints

_APPROVED = ("1", "true", "t", "yes", "y", "approved", "approve", "accepted", "accept", "granted", "booked", "pass")
"""The labels that mean an approval in a column of decisions."""
_DECLINED = ("0", "false", "f", "no", "n", "declined", "decline", "rejected", "reject", "denied", "refused", "fail")
"""The labels that mean a refusal in a column of decisions."""
_REVIEWED = ("review", "reviewed", "manual review", "manual_review", "manual", "refer", "referred", "referral")
"""The labels that mean a manual review in a column of decisions."""
_MOST_LABELS_COMPARED = 1000


def read_strategies(
    roles: RoleReader, spec: Spec, outcome: Floats, failed: set[str], problems: Problems
) -> dict[str, Strategy]:
    """What the table holds of each model's rule. `failed` names the derived columns that could not be worked out."""

    def hard_declines(place: str, rule: Rule | None) -> dict[str, Flags]:
        met = evaluate_conditions(
            roles.reader, f"{place}.hard_declines", (rule and rule.hard_declines) or {}, failed, problems
        )
        return {name: holds == 1 for name, holds in met.items()}

    problems.add(*_hindsight_complaints(spec))
    common = hard_declines("rule", spec.rule)
    by_place: dict[str, Strategy] = {}
    for name, model in spec.models.items():
        if (place := rule_place(spec, name)) in by_place:
            continue
        has_own = model.rule and model.rule.hard_declines is not None
        by_place[place] = Strategy(hard_declines(place, model.rule) if has_own else common)
        if (rule := spec.rule_of(name)) and all(map(roles.reader.table.has, filter(None, [rule.column, rule.segment]))):
            with problems.gathering():
                by_place[place] = _with_columns(roles, place, rule, by_place[place], outcome)
    return {name: by_place[rule_place(spec, name)] for name in spec.models}


def _with_columns(roles: RoleReader, place: str, rule: Rule, strategy: Strategy, outcome: Floats) -> Strategy:
    """The strategy with the rule's recorded decisions, or with its segments' cut-offs."""
    if rule.column:
        approved, reviewed = _read_decisions(roles, rule.column)
        return replace(strategy, approved=approved | (reviewed & ~np.isnan(outcome)), reviewed=reviewed)
    return replace(
        strategy,
        cutoff=_read_cutoffs(roles, place, rule, rule.segment),
        review_cutoff=_read_cutoffs(roles, f"{place}.review", rule.review, rule.segment),
    )


def _read_decisions(roles: RoleReader, name: str) -> tuple[Flags, Flags]:
    """Which loans a column of decisions approves, and which it sends to manual review."""
    text = roles.reader.labels(name)
    fix = "a decision: 1 or 0, true or false, yes or no, approved, declined or review. Recode it under [data.derived]."
    roles.refuse_labels(name, text, text.among([*_APPROVED, *_DECLINED, *_REVIEWED]), fix)
    return text.rows_with(text.among(_APPROVED)), text.rows_with(text.among(_REVIEWED))


def _read_cutoffs(roles: RoleReader, place: str, limit: Cutoff | None, segment: str | None) -> Floats | None:
    """Each loan's cut-off: that of its segment, or else the common one. None where no segment has its own."""
    if not (segment and limit and limit.cutoffs) or limit.cutoff is None:
        return None
    text = roles.reader.labels(segment)
    cutoffs = np.full(len(text.values), limit.cutoff)
    for label, cutoff in limit.cutoffs.items():
        if not text.among([label]).any():
            hint = did_you_mean(label, text.values[:_MOST_LABELS_COMPARED].to_pylist()) or " Correct it, or remove it."
            raise InputError(f"{place}.cutoffs: the column '{segment}' never holds '{label}'.{hint}")
        cutoffs[text.among([label])] = cutoff
    return text.per_row(cutoffs, limit.cutoff)


def _hindsight_complaints(spec: Spec) -> Iterator[str]:
    """A complaint for each hard decline that reads the target, be it through a derived column."""
    if not (hard_declines := {place: sql for place, sql in spec.sql.items() if place[0] != "data"}):
        return
    from validator.loaders.sql import Expression  # DuckDB is slow to import.

    revealing = {column_key(spec.data.target)}
    for place, sql in spec.sql.items():
        with suppress(InputError):  # It is reported where it is worked out.
            if revealing.isdisjoint(map(column_key, Expression(sql, place[-1]).columns)):
                continue
            if place in hard_declines:
                yield f"{'.'.join(place)} reads the target, which is not known when an applicant is decided."
            elif place[1] == "derived":
                revealing.add(column_key(place[-1]))


def read_arms(roles: RoleReader, spec: Spec, name: str) -> Ints:
    """Each row's arm, as its model's place among `spec.model_names`. An empty cell is a row outside the test."""
    text = roles.reader.labels(name).without_markers()
    arm_of = np.full(len(text.values), NO_ARM, np.int8)
    for place, model in enumerate(spec.model_names):
        arm_of[text.among([model])] = place
    fix = f"the name of the model that decided: {' or '.join(spec.model_names)}. Recode it under [data.derived]."
    RoleReader(roles.reader, roles.in_use & (text.codes >= 0)).refuse_labels(name, text, arm_of != NO_ARM, fix)
    arm = text.per_row(arm_of, NO_ARM)
    present = [model for place, model in enumerate(spec.model_names) if (arm[roles.in_use] == place).any()]
    if spec.champion not in present or len(present) < 2:
        raise InputError(
            f"data.arm: a live test needs rows of the champion, {spec.champion}, and of a challenger, "
            f"but the column '{name}' names {' and '.join(present) or 'no model'}. Check it, or remove the key."
        )
    if (
        spec.data.arm_shares
        and set(spec.data.arm_shares) != set(present)
        and set(spec.data.arm_shares) <= set(spec.models)
    ):
        raise InputError(f"data.arm_shares should give a share to each arm in '{name}': {' and '.join(present)}.")
    return arm
