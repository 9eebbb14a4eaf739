"""From rated measures to findings, and from findings to each model's overall level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from validator.engine.execution import CheckRun, combined_rating
from validator.policy import Policy
from validator.results import Finding, Level, Measure, ModelResult, Standing, say_count
from validator.study import Study

_MOST_OBSERVATIONS = 6


def findings(study: Study, policy: Policy, outcomes: Sequence[CheckRun]) -> list[Finding]:
    """One finding for each check, limit and model, however many items are past the limit.

    The gravest come first, and last those that count against no model.
    """
    found = [one for outcome in outcomes for one in _findings_of(study, policy, outcome)]
    first_of_cause: dict[tuple[str, str | None], str] = {}
    merged = []
    for finding, cause in sorted(found, key=lambda one: (not one[0].models, not one[0].severe, one[0].rating != "red")):
        first = first_of_cause.setdefault((cause or finding.id, finding.model), finding.id)
        merged.append(finding if first == finding.id else finding.model_copy(update={"part_of": first}))
    return merged


def _findings_of(study: Study, policy: Policy, outcome: CheckRun) -> Iterator[tuple[Finding, str | None]]:
    """Each with its cause."""
    groups: dict[tuple[str, str | None], list[Measure]] = defaultdict(list)
    for measure in outcome.measures:
        if measure.finding and measure.limit:
            groups[measure.limit, measure.model].append(measure)
    for (limit, model), measures in groups.items():
        measures.sort(key=lambda one: one.rating != "red")
        red = measures[0].rating == "red"
        objections = [one.finding for one in measures if one.finding]
        observations = [objection.observation for objection in objections[:_MOST_OBSERVATIONS]]
        if more := len(objections) - len(observations):
            observations.append(say_count("{count} more is past the limit.", "{count} more are past the limit.", more))
        items = list(dict.fromkeys(one.item for one in measures))
        finding = Finding(
            id="/".join(filter(None, [outcome.check.id, limit, model])),
            check=outcome.check.id,
            model=model,
            item=items[0] if len(items) == 1 else None,
            rating="red" if red else "amber",
            severe=red and policy.limits[limit].severe,
            limit=limit,
            models=[name for name in study.models if any(one.bears_on(name) for one in measures)],
            items=[item for item in items if item is not None],
            title=objections[0].title,
            observations=observations,
            criterion=policy.describe(limit),
            action=objections[0].action,
        )
        yield finding, measures[0].cause


def gravity(policy: Policy, measure: Measure) -> str | None:
    """Amber, red or severe, for a measure that is past its limit."""
    if measure.limit is None or not measure.flagged:
        return None
    return "severe" if measure.rating == "red" and policy.limits[measure.limit].severe else measure.rating


def assess(study: Study, policy: Policy, outcomes: Sequence[CheckRun], model: str) -> ModelResult:
    declared = study.spec.models[model]
    gravities = {gravity(policy, one) for outcome in outcomes for one in outcome.measures if one.bears_on(model)}
    levels: list[Level] = [getattr(policy.levels, one) for one in gravities if one]
    chapters: dict[str, list[CheckRun]] = defaultdict(list)
    for outcome in outcomes:
        chapters[outcome.result.chapter].append(outcome)
    required = [one for one in outcomes if one.result.required and one.check.suits(declared)]
    return ModelResult(
        name=model,
        role="champion" if model == study.spec.champion else "challenger",
        version=declared.version,
        level=max(levels, key=get_args(Level).index, default="none"),
        incomplete=any(one.left_out or one.result.state == "failed" for one in outcomes)
        or any(standing([one], model) in ("not_run", "inconclusive") for one in required),
        chapters={chapter: standing(members, model) for chapter, members in chapters.items()},
    )


def standing(outcomes: Sequence[CheckRun], model: str) -> Standing:
    measures = [one for outcome in outcomes for one in outcome.measures if one.bears_on(model)]
    rating, states = combined_rating(measures), {outcome.result.state for outcome in outcomes}
    if "failed" in states and rating not in ("amber", "red"):
        return "failed"
    if "ran" not in states:
        return "not_run"
    return rating or ("unrated" if measures else "not_applicable")
