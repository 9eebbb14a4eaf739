"""What each step of a strategy does: its hard declines, its segments' cut-offs and its manual review."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import left_blank, measure_for, sentences
from validator.decisions.approvals import own_approvals
from validator.decisions.book import total
from validator.decisions.few import made_alike_in_words
from validator.decisions.strategy import (
    accepted_in_review,
    eligible,
    observed_acceptance,
    review_costs,
    reviews_show_in_outcomes,
    sent_to_review,
)
from validator.declaration import MODELS, RULE, Need, check
from validator.results import Block, Cell, Message, Table, Text, Unit, Value, caveat, count, exact, lead, percent, say
from validator.stats.arrays import Flags, Ints, sum_by, weighted_mean
from validator.stats.proportions import group_rates
from validator.study import Study

_MATERIAL_GAP = 0.05
"""By how much the stated acceptance rate may differ from the one that the outcomes show, unremarked."""


def _with_strategy(study: Study) -> list[str]:
    """The models whose rule has hard declines, cut-offs by segment or a review."""
    rules = {model: study.spec.rule_of(model) for model in study.models}
    return [
        model
        for model, rule in rules.items()
        if rule and (rule.hard_declines or rule.cutoffs or rule.review or sent_to_review(study, model).any())
    ]


_STRATEGY = Need(
    _with_strategy, say("The rule has no hard declines, cut-offs by segment or manual review."), "rule.hard_declines"
)


@check("economics.strategy", say("The steps of the strategy"), needs=[MODELS, RULE, _STRATEGY])
def strategy(study: Study) -> Iterator[Block]:
    """Show how many applicants each step of each model's strategy decides, and how they turned out."""
    models = _with_strategy(study)
    results = [_result_in_words(study, model) for model in models]
    yield lead(sentences(*results[:2]))
    if assumption := _review_in_words(study, models):
        yield caveat(assumption)
        yield Text(message=assumption, role="caveat", placement="sign_off")
    # The models' tables share their hard declines, so what hides a small step in one must not show in another.
    hides = not all(study.reviewed.shown_groups(*_first_steps(study, model)).all() for model in models)
    yield from (_table(study, model, hides_hard_declines=hides and len(models) > 1) for model in models)


def _result_in_words(study: Study, model: str) -> Message:
    """State the shares that the model's strategy declines outright and reviews, and what the reviews cost."""
    measure, weight, reviewed = measure_for(study, model), study.reviewed.weight, sent_to_review(study, model)
    hard = measure("hard_decline_rate", weighted_mean(~eligible(study, model), weight), Unit.PERCENT)
    if not reviewed.any():
        wording = (
            say("With {model}, hard declines take {hard} of the applicants.")
            if hard.value
            else say("With {model}, the cut-offs alone decide.")
        )
        return wording.given(model=model, hard=hard)
    wording = (
        say(
            "With {model}, hard declines take {hard} of the applicants, and {share} go to manual review. It accepts "
            "{accepted} of them, and costs {cost}."
        )
        if hard.value
        else say(
            "With {model}, {share} of the applicants go to manual review. It accepts {accepted} of them, and costs "
            "{cost}."
        )
    )
    accepted = weighted_mean(accepted_in_review(study, model), weight * reviewed)
    return wording.given(
        model=model,
        hard=hard,
        share=measure("review_rate", weighted_mean(reviewed, weight), Unit.PERCENT),
        accepted=measure("review_acceptance_rate", accepted, Unit.PERCENT),
        cost=measure("review_cost", total(study, reviewed * review_costs(study, model)), Unit.MONEY),
    )


def _review_in_words(study: Study, models: list[str]) -> Message | None:
    """Sentences on what is assumed of the reviewers, where anything is."""
    champion, are_real = study.spec.champion, reviews_show_in_outcomes(study)
    as_recorded = sent_to_review(study, champion) & are_real
    if not any((sent_to_review(study, model) & ~as_recorded).any() for model in models):
        return None
    assumed = say(
        "Where no review is on record, reviewers are taken to accept at random, not to pick the better applicants."
    )
    rule = study.spec.rule_of(champion)
    stated = rule.review.acceptance_rate if rule and rule.review else None
    if not are_real or stated is None or abs(stated - observed_acceptance(study, champion)) <= _MATERIAL_GAP:
        return assumed
    differs = say("The stated acceptance rate is {stated}, but {seen} of the champion's reviews have an outcome.")
    return sentences(assumed, differs.given(stated=percent(stated), seen=percent(observed_acceptance(study, champion))))


def _steps(study: Study, model: str) -> Iterator[tuple[str, Value, Flags]]:
    """Each step's name for `results.json`, its label, and who meets it."""
    rule, strategy, rows = study.spec.rule_of(model), study.portfolio.strategies[model], study.reviewed.rows
    assert rule
    for name, is_met in strategy.hard_declines.items():
        yield f"hard decline {name}", say("Hard decline: {name}", name=name), is_met[rows]
    yield "review", say("Sent to review"), sent_to_review(study, model)
    approved = own_approvals(study, model) > 0
    for cutoff in [] if strategy.cutoff is None else dict.fromkeys((rule.cutoffs or {}).values()):
        labels = [label for label, own in (rule.cutoffs or {}).items() if own == cutoff]
        if strategy.cutoff is not None and cutoff != rule.cutoff:
            shown = exact(cutoff) if rule.pd is None else say("{digits}%", digits=exact(cutoff * 100))
            label = say("Approved, at the cut-off of {cutoff} for {labels}", cutoff=shown, labels=labels)
            yield f"approved {', '.join(labels)}", label, approved & (strategy.cutoff[rows] == cutoff)
    yield "approved", say("Approved") if strategy.cutoff is None else say("Approved, at the common cut-off"), approved
    yield "declined", say("Declined on the score") if not rule.column else say("Declined"), ~approved


def _first_steps(study: Study, model: str) -> tuple[Ints, int]:
    """The first step that each applicant under review meets, and the number of steps."""
    members = [meets for _, _, meets in _steps(study, model)]
    return np.argmax(members, axis=0), len(members)


def _table(study: Study, model: str, *, hides_hard_declines: bool) -> Table:
    """A table of the applicants that each step decides."""
    loans, known = study.reviewed, study.reviewed.known
    (names, labels, _), (step, steps) = zip(*_steps(study, model), strict=True), _first_steps(study, model)
    hard = len(study.portfolio.strategies[model].hard_declines)
    rates = group_rates(known.outcome, known.design, step[loans.known_positions], steps)
    is_shown = study.portfolio.people.shown(loans.groupings(step), steps, hidden=range(hard * hides_hard_declines))
    is_shown &= made_alike_in_words(study, model) is None
    sizes, weights = sum_by(step, None, steps), sum_by(step, loans.weight, steps)
    rows: list[list[Cell]] = []
    for place, (name, label) in enumerate(zip(names, labels, strict=True)):
        if sizes[place] or place < hard:
            measure = measure_for(study, model, item=name)
            bad_rate = measure("step_default_rate", rates.estimate(place) if is_shown[place] else np.nan, Unit.PERCENT)
            rows.append(
                [
                    label,
                    measure("step_rows", sizes[place], Unit.COUNT),
                    percent(weights[place] / weights.sum()),
                    count(rates.rows[place]),
                    bad_rate,
                ]
            )
    return Table(
        title=loans.caption(say("The strategy of {model}, step by step", model=model)),
        columns=[say("Step"), say("Rows"), say("Share"), say("With an outcome"), say("Bad rate")],
        rows=rows,
        note=sentences(
            say("An applicant counts in the first step that they meet."), None if is_shown.all() else left_blank(study)
        ),
    )
