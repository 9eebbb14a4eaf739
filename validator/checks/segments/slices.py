from collections.abc import Iterator
from dataclasses import replace

from validator.checks.presenting import sentences
from validator.checks.segments.slice_search import search
from validator.checks.subgroups import OFF_LEVEL, RANKS_WORSE, Subgroup, read
from validator.declaration import FEATURES, OUTCOMES, NotRunError, check
from validator.language import Language
from validator.results import Block, Cell, Table, Unit, count, index, lead, percent, say, say_count
from validator.study import Study

_RANKING = replace(RANKS_WORSE, limit="slice_gini_shortfall", cause=None)
_LEVEL = replace(
    OFF_LEVEL,
    limit="slice_gap",
    cause=None,
    action=say("If these features are known at the decision, add them to the model or treat the slice separately."),
)
_FEWEST_DEFAULTS = 100


@check(
    "segments.slices",
    say("Search for weak slices"),
    needs=[FEATURES, OUTCOMES],
    limits=["slice_gini_shortfall", "slice_gap"],
)
def slices(study: Study) -> Iterator[Block]:
    known = study.reviewed.known
    if known.rarer_outcomes < _FEWEST_DEFAULTS:
        raise NotRunError(
            say("A search needs at least {least} defaults and as many good loans.", least=count(_FEWEST_DEFAULTS))
        )
    half, columns = (
        known.design.folds(2, study.spec.seed) == 0,
        list(dict.fromkeys([*study.portfolio.features, *study.portfolio.segments])),
    )
    found, fresh = search(study, known.where(half), columns), known.where(~half)
    if not found:
        raise NotRunError(
            say("No feature divides the loans into slices that are large enough to test."), "data.features"
        )

    rows: list[list[Cell]] = []
    confirmed = []
    for one in found:
        label = one.label
        part = Subgroup(Language().text(label), label, fresh.where(one.members[fresh.rows]), (study.headline,))
        reading = read(study, "slice", part, one.model, 2, _RANKING, _LEVEL)
        seen = reading.found
        if one.fault == "level":
            rated, wording = reading.gap, say("{model} understates the risk for {slice}.")
            figures: list[Cell] = [
                say("Default rate"),
                study.figure(seen.rate, Unit.PERCENT),
                percent(seen.expected_rate),
            ]
        else:
            rated, wording = reading.shortfall, say("{model} ranks materially worse for {slice}.")
            figures = [say("Gini"), study.figure(seen.gini, Unit.INDEX), index(seen.pooled_gini)]
        rows.append([one.model, label, count(len(part.loans)), *figures, rated])
        if rated.flagged:
            confirmed.append(wording.given(model=one.model, slice=label))

    searched = say_count("The search covered {count} column.", "The search covered {count} columns.", len(columns))
    if confirmed:
        yield lead(sentences(*confirmed, say("This was confirmed on loans that the search had not seen."), searched))
    else:
        yield lead(
            sentences(
                say("No slice that looked weak in one half of the loans proved materially weak in the other."), searched
            )
        )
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
            "one nearest the observed, between the mean PD and the rate at the same scores overall."
        ),
    )
