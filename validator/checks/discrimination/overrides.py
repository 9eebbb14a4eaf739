"""How often grades are overridden, and to what effect."""

from collections.abc import Iterator

import numpy as np

from validator.binning.grades import UNGRADED, Grades, grade_codes_of, grades
from validator.checks.grading import models_for, some_model
from validator.checks.presenting import measure_for, sentences
from validator.declaration import check
from validator.loans import Loans
from validator.results import Block, Cell, Table, Unit, count, lead, percent, say
from validator.stats.arrays import weighted_mean
from validator.stats.contrasts import delong_gini, gini_gain
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

_OVERRIDES = some_model(
    lambda model: model.grade_before_override,
    say("No model gives its grades before overrides."),
    "models.NAME.grade_before_override",
)
"""The need for a model that gives its grades before overrides."""
_FREQUENT = Concern(
    limit="override_rate",
    title=say("Grades are often overridden"),
    observation=say("On {sample}, {value:full} of the grades of {model} were overridden."),
    action=say("Review the reasons given. One that recurs is a factor that the model lacks."),
)
"""The concern that grades are often overridden."""
_HARMFUL = Concern(
    limit="override_effect",
    title=say("Overrides make the ranking worse"),
    observation=say("Overrides change the Gini of {model} by {value:full} points."),
    action=say("Tighten the grounds on which a grade may be overridden."),
)
"""The concern that overrides lower the Gini."""
_MOVES = (say("Upgraded"), say("Left as it was"), say("Downgraded"))
"""What a table calls each direction of an override, from the safer to the riskier."""


@check("discrimination.overrides", say("Overrides"), needs=[_OVERRIDES], limits=["override_rate", "override_effect"])
def overrides(study: Study) -> Iterator[Block]:
    """Test whether overrides are frequent, and whether they make the ranking worse."""
    effects: list[list[Cell]] = []
    moves: list[list[Cell]] = []
    readings = []
    for model in models_for(study, _OVERRIDES):
        measure, after = measure_for(study, model), grades(study, model)
        before = Grades(after.names, grade_codes_of(study, model, study.spec.models[model].grade_before_override or ""))
        sample = study.reviewed
        is_paired = np.minimum(before.codes, after.codes)[sample.rows] != UNGRADED
        loans = sample.where(is_paired)
        known, move = loans.known, np.sign(after.codes - before.codes)[loans.rows]
        rate = measure(
            "override_rate", group_rates(move != 0, loans.design).estimate(), Unit.PERCENT, trial=Trial(_FREQUENT)
        )
        gain = gini_gain(after.ranking(known), before.ranking(known), known.outcome, known.design)
        overridden, trial = loans.where(move != 0).known, Trial(_HARMFUL, known.rarer_outcomes)
        effect = measure("override_effect", gain, Unit.POINTS, signed=True, trial=trial, of=overridden)
        ginis = [
            study.figure(delong_gini(scale.ranking(known), known.outcome, known.design), Unit.INDEX, of=behind)
            for scale, behind in ((before, overridden), (after, None))
        ]
        effects.append([model, count(len(loans)), count(len(sample) - len(loans)), rate, *ginis, effect])
        # The loans that are left out are a group too, as the sample's own figures would give theirs away.
        way = np.where(is_paired, np.sign(after.codes - before.codes)[sample.rows] + 1, len(_MOVES))
        is_shown = sample.shown_groups(way, len(_MOVES) + 1)
        moves += [
            [model, title, *_outcome_cells(study, model, sample.where(way == place), is_shown=is_shown[place])]
            for place, title in enumerate(_MOVES)
        ]
        wording = (
            say("Overrides changed {rate} of the grades of {model}, too few to show their effect.")
            if overridden.are_few
            else say("Overrides changed {rate} of the grades of {model}, and its Gini by {effect:full} points.")
        )
        readings.append(wording.given(rate=rate, model=model, effect=effect))
    yield lead(sentences(*readings))
    yield Table(
        title=say("How often grades are overridden, and to what effect"),
        columns=[
            say("Model"),
            say("Loans"),
            say("Left out"),
            say("Overridden"),
            say("Gini before"),
            say("Gini after"),
            say("Change, points"),
        ],
        rows=effects,
        note=say("A loan is left out when either of its grades is missing or not on the scale."),
    )
    yield Table(
        title=say("How the overridden loans turned out"),
        columns=[say("Model"), say("Grade"), say("Loans"), say("Mean PD"), say("Default rate")],
        rows=moves,
        groups=1,
    )


def _outcome_cells(study: Study, model: str, loans: Loans, *, is_shown: bool) -> list[Cell]:
    """The loans' number, mean PD and default rate; only the number unless they may be shown."""
    known, pd = loans.known, study.portfolio.scores[model].pd
    if not (is_shown and len(known)):
        return [count(len(loans)), None, None]
    rate = study.figure(group_rates(known.outcome, known.design).estimate(), Unit.PERCENT)
    return [count(len(loans)), None if pd is None else percent(weighted_mean(pd[known.rows], known.weight)), rate]
