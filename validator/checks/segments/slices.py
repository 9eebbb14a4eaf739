"""The check that searches half of the loans for weak slices, and tests them on the other half."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from validator.checks.presenting import sentences
from validator.checks.segments.slice_search import worst_slices
from validator.checks.subgroups import MISJUDGED_RISK, POOR_RANKING, subgroup_trials
from validator.declaration import FEATURES, MODELS, OUTCOMES, NotRunError, check
from validator.language import Language
from validator.performance.open_loans import open_loans_doubt
from validator.performance.subgroups import subgroup_performance
from validator.profiling.leaks import suspect_features
from validator.results import Block, Cell, Table, Unit, caveat, count, first_few, index, lead, percent, say, say_count
from validator.study import Study

_POOR_RANKING = replace(POOR_RANKING, limit="slice_gini_shortfall", cause=None)
"""The concern that the Gini of a slice of the loans is lower than its scores imply."""
_MISJUDGED_RISK = replace(
    MISJUDGED_RISK,
    limit="slice_gap",
    cause=None,
    action=say(
        "If these features are known at the decision and lawful to use, add them or treat the slice separately."
    ),
)
"""The concern that the default rate of a slice of the loans is not what the model accounts for."""


@check(
    "segments.slices",
    say("Search for weak slices"),
    needs=[FEATURES, OUTCOMES, MODELS],
    limits=["slice_gini_shortfall", "slice_gap"],
)
def slices(study: Study) -> Iterator[Block]:
    """Test whether the slices that look worst in one half of the loans are weak in the other half too."""
    known = study.reviewed.known
    if known.rarer_outcomes < (least := study.evidence_rules.min_search_defaults):
        raise NotRunError(say("A search needs at least {least} defaults and as many good loans.", least=count(least)))
    half = known.design.folds(2, study.spec.seed) == 0
    # A column that holds the outcome finds the defaults, whatever the model.
    leaks = suspect_features(study)
    columns = [
        name for name in dict.fromkeys([*study.portfolio.features, *study.portfolio.segments]) if name not in leaks
    ]
    suspects, fresh = worst_slices(study, known.where(half), columns) if columns else [], known.where(~half)
    if not suspects:
        raise NotRunError(
            say("No feature divides the loans into slices that are large enough to test."), "data.features"
        )

    rows: list[list[Cell]] = []
    confirmed, unsure, still_open = [], 0, open_loans_doubt(study)
    for suspect in suspects:
        label, model, loans = suspect.label, suspect.model, fresh.where(suspect.members[fresh.rows])
        figures = subgroup_performance(study, (study.headline,), model, loans)
        ranking, level = subgroup_trials(study, label, loans, figures, 2, _POOR_RANKING, _MISJUDGED_RISK)
        measure = partial(study.measure, model=model, sample=study.headline, item=Language().text(label))
        cells: list[Cell]
        if suspect.fault == "level":
            wording = say("{model} understates the risk for {slice}.")
            measure("slice_gap", figures.gap, Unit.PERCENT, signed=True)
            excess = figures.unexplained_gap.clipped(low=0)
            worse_by = measure(
                "slice_unexplained_gap", excess, Unit.PERCENT, signed=True, trial=None if still_open else level
            )
            cells = [
                say("Default rate"),
                study.figure(figures.default_rate, Unit.PERCENT),
                percent(figures.expected_rate),
            ]
        else:
            wording = say("{model} ranks materially worse for {slice}.")
            measure("slice_gini_shortfall", figures.gini_shortfall, Unit.POINTS)
            worse_by = measure("slice_unexplained_shortfall", figures.unexplained_shortfall, Unit.POINTS, trial=ranking)
            cells = [say("Gini"), study.figure(figures.gini, Unit.INDEX), index(figures.expected_gini)]
        rows.append([model, label, count(len(loans)), *cells, worse_by])
        if worse_by.flagged:
            confirmed.append(wording.given(model=model, slice=label))
        unsure += worse_by.rating == "inconclusive"

    searched = say_count("The search covered {count} column.", "The search covered {count} columns.", len(columns))
    outcome = (
        say("This was confirmed on loans that the search had not seen.")
        if confirmed
        else say("No slice that looked weak in one half of the loans proved materially weak in the other.")
    )
    doubt = say_count(
        "The evidence on {count} slice is inconclusive.", "The evidence on {count} slices is inconclusive.", unsure
    )
    left_out = say("It left out {names}, which may leak the outcome.", names=first_few(leaks)) if leaks else None
    yield lead(sentences(*confirmed, outcome, doubt if unsure else None, searched, left_out))
    if still_open:
        yield caveat(sentences(still_open, say("The level of risk is therefore not rated.")))
    yield Table(
        title=say("The worst slices found, measured on the half that was not searched"),
        columns=[
            say("Model"),
            say("Slice"),
            say("Loans"),
            say("Figure"),
            say("Observed"),
            say("Expected"),
            say("Worse by"),
        ],
        rows=rows,
        groups=1,
        note=say(
            "A default rate is worse by a share of the expected rate, and a Gini by points. The expected rate is the "
            "one nearest the observed, between the mean PD and the rate of loans with the same scores and periods."
        ),
    )
