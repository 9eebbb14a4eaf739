"""The check of how borrowers move between grades."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr

from validator.binning.grades import UNGRADED, grade_codes_of, grade_heading, grades
from validator.binning.shown_grades import shown_grades, shown_places
from validator.checks.grading import models_for, some_model
from validator.checks.presenting import flagged_items, left_blank, sentences, worst_first
from validator.declaration import ANY_OUTCOME, NotRunError, check
from validator.loans import Loans
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Item,
    Measure,
    Series,
    Table,
    Unit,
    Value,
    count,
    first_few,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Flags, Floats, Ints, sum_by
from validator.stats.estimate import normal_estimate
from validator.stats.grade_structure import Migration, rows_a_lag_apart
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

_EARLIER_GRADES = some_model(
    lambda model: model.previous_grade or model.migration_lag,
    say("No model gives earlier grades, or a lag at which to pair a borrower's rows."),
    "models.NAME.previous_grade",
)
"""The need for a model whose loans have an earlier grade to compare with."""
_JUMPS = Concern(
    limit="migration_rise",
    title=say("Grades jump further than a stable rating would"),
    observation=say("Under {model}, the move {item} is {value:full} points more common than the next shorter one."),
    action=say("Find what moves these borrowers: a change of model or data, or a factor that switches on and off."),
)
"""The concern that a long move between grades is more common than the next shorter one."""
_MOVES_SHOWN = 5
"""How many moves between grades the table of z-tests prints."""


@dataclass(frozen=True)
class _ShownMoves:
    """The moves between a model's grades as they are shown."""

    matrix: Migration
    starts: Floats
    """How many pairs start in each grade."""
    is_small: Flags
    """Which moves too few people make."""
    is_shown: Flags
    """Which moves' shares may be shown, beside the others of their row."""

    @classmethod
    def of(cls, study: Study, model: str, loans: Loans, before: Ints, after: Ints) -> "_ShownMoves":
        """The loans' moves, given each one's earlier and later grade on the model's own scale."""
        places, size = shown_places(study, model), len(shown_grades(study, model).names)
        before, after, people = places[before], places[after], study.portfolio.people
        rows = [(loans.row_numbers[before == grade], after[before == grade]) for grade in range(size)]
        return cls(
            Migration.of(before, after, size, loans.design),
            sum_by(before, None, size),
            np.array([people.are_few_in(row, size) for row in rows]),
            np.array([people.shown([row], size) for row in rows]),
        )


@check(
    "stability.migration",
    say("Migration between grades"),
    needs=[_EARLIER_GRADES],
    limits=["migration_rise"],
    outcomes=ANY_OUTCOME,
)
def migration(study: Study) -> Iterator[Block]:
    """Tests that long moves between grades are rarer than short ones."""
    sample = study.reviewed
    rows: list[list[Cell]] = []
    exhibits: list[Block] = []
    readings = []
    for model in models_for(study, _EARLIER_GRADES):
        scale, earlier = grades(study, model), _earlier_grades(study, model)
        loans = sample.where(np.minimum(earlier, scale.codes)[sample.rows] != UNGRADED)
        if not len(loans):
            readings.append(say("No loan has both an earlier and a present grade from {model}.", model=model))
            continue
        measure, size = partial(study.measure, model=model, sample=study.headline), len(scale.names)
        before, after = earlier[loans.rows], scale.codes[loans.rows]
        matrix = Migration.of(before, after, size, loans.design)
        moves = {"migration_up": after < before, "migration_stay": after == before, "migration_down": after > before}
        up, stay, down = (
            measure(name, group_rates(moved, loans.design).estimate(), Unit.PERCENT) for name, moved in moves.items()
        )
        bandwidths = map(measure, ("mwb_upper", "mwb_lower"), matrix.bandwidths(), [Unit.INDEX] * 2)
        rows.append([model, count(len(loans)), count(len(sample) - len(loans)), up, stay, down, *bandwidths])
        wording = say(
            "Under {model}, {stay} keep their grade or band, {up} move to a safer one and {down} to a riskier one."
        )
        readings.append(wording.given(model=model, stay=stay, up=up, down=down))
        shown = _ShownMoves.of(study, model, loans, before, after)
        z_tests = _z_tests(study, model, shown)
        exhibits += [*_matrix_exhibits(study, model, shown), z_tests]
        if jumps := flagged_items(cell for row in z_tests.rows for cell in row if isinstance(cell, Measure)):
            readings.append(say("Long moves are too common at {moves}.", moves=first_few(jumps)))
    if not rows:
        raise NotRunError(sentences(*readings))
    yield lead(sentences(*readings))
    yield Table(
        title=say("Moves between grades"),
        columns=[
            say("Model"),
            say("Pairs"),
            say("Rows not paired"),
            say("Safer"),
            say("Same"),
            say("Riskier"),
            say("MWB, downgrades"),
            say("MWB, upgrades"),
        ],
        rows=rows,
        note=say("The matrix weighted bandwidth (MWB) is the distance moved, over the farthest move possible."),
    )
    yield from exhibits


def _earlier_grades(study: Study, model: str) -> Ints:
    """Each row's earlier grade: from its own column, or from the same borrower's row a lag before."""
    declared, portfolio = study.spec.models[model], study.portfolio
    if declared.previous_grade:
        return grade_codes_of(study, model, declared.previous_grade)
    borrower, calendar = portfolio.loan_id if portfolio.borrower is None else portfolio.borrower, portfolio.calendar
    assert borrower is not None
    assert calendar
    assert declared.migration_lag
    when = calendar.moment if calendar.unit == "period" else calendar.moment.astype("M8[D]").astype("M8[M]").astype(int)
    codes, earlier = grades(study, model).codes, np.full(portfolio.rows, UNGRADED)
    first, second = rows_a_lag_apart(borrower, when, codes, declared.migration_lag)
    earlier[second] = codes[first]
    return earlier


def _matrix_exhibits(study: Study, model: str, moves: _ShownMoves) -> Iterator[Chart | Table]:
    """The migration matrix as a heat map and as a table."""
    # Zeros among blanks would pass for the whole of their row.
    is_blank = ~moves.is_shown | ((moves.matrix.weight == 0) & ~moves.is_shown.all(axis=1, keepdims=True))
    matrix = np.where(is_blank, np.nan, moves.matrix.shares)
    scale, title = shown_grades(study, model), say("Migration matrix of {model}", model=model)
    names: list[Value] = [*scale.names]
    places = range(len(names))
    yield Chart(
        title=title,
        x=Axis(label=say("Now"), categories=names),
        y=Axis(label=grade_heading(study, model), categories=list(map(scale.label, places))),
        shade=Axis(label=say("Share of the row"), unit=Unit.PERCENT, span=(0, 1)),
        series=[
            Series(style="cells", x=list(places), y=[row] * len(names), shade=shares)
            for row, shares in enumerate(matrix)
        ],
        note=sentences(
            say("Each row is an earlier grade or band, safest first."),
            None if moves.is_shown.all() else left_blank(study),
        ),
    )
    yield Table(
        title=title,
        columns=[say("Earlier grade"), say("Pairs"), *names],
        rows=[
            [name, count(pairs), *map(percent, shares)]
            for name, pairs, shares in zip(names, moves.starts, matrix, strict=True)
        ],
        placement="data",
    )


def _z_tests(study: Study, model: str, moves: _ShownMoves) -> Table:
    """A table that tests each move against the next shorter move from the same grade."""
    matrix, starts = moves.matrix, moves.starts
    names, z, shares = shown_grades(study, model).names, matrix.z, matrix.shares
    cells = np.argwhere(np.isfinite(z) | (matrix.rise > 0))
    tests, may_be_jump = [], matrix.second_peaks()
    for row, column in cells:
        if moves.is_small[row, column]:
            continue
        move = Item.pair(names[row], "→", names[column])
        measure = partial(study.measure, model=model, sample=study.headline, item=move)
        # Bands that were drawn for the tests differ in width, so a far one may rightly take more than a near one.
        rated = study.spec.models[model].has_grades and starts[row] >= study.evidence_rules.min_migrations
        rated = rated and (may_be_jump[row, column] or matrix.rise[row, column] <= 0)
        trial = Trial(_JUMPS, family=len(cells), screening=True) if rated else None
        rise = normal_estimate(matrix.rise[row, column], matrix.rise_error[row, column])
        # Any test but that of a likely jump would give the share of a hidden move away for nothing.
        is_likely_jump = rated and rise.between(study.tail)[0] > 0
        if not (is_likely_jump or moves.is_shown[row, [column, column + np.sign(row - column)]].all()):
            continue
        tests.append(
            (
                percent(shares[row, column]),
                measure("migration_rise", rise, Unit.POINTS, signed=True, trial=trial),
                measure("migration_z", z[row, column], Unit.NUMBER),
                measure("migration_p", ndtr(z[row, column]), Unit.P_VALUE),
            )
        )
    tests.sort(key=lambda test: (*worst_first(test)[:2], test[2].value or 0))
    return Table(
        title=say("Moves under {model} against the next shorter move, lowest z first", model=model),
        columns=[say("Move"), say("Share of its row"), say("Excess, points"), say("z"), say("P-value")],
        rows=[[test[1].item, *test] for test in tests],
        shown=_MOVES_SHOWN,
        note=say("An excess is not rated for a move of one notch, one that most loans make, or one into a wide grade."),
    )
