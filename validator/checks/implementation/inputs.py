"""The check of what a supplied model reads: protected attributes, leaks and categories that it does not know."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.leaks import inputs_in_use
from validator.checks.presenting import flagged_items, sentences, worst_first
from validator.checks.protected import is_only_age, protected_inputs
from validator.declaration import SUPPLIED, check
from validator.models import Additive
from validator.models.columns import factorize_labels, trimmed_label
from validator.models.kinds.boosted import Boosted
from validator.performance.subgroups import subgroup_performance
from validator.profiling.leaks import dominant_features, leaking_features
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    conclusion,
    count,
    first_few,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import Flags, weighted_mean
from validator.stats.recalibration import log_odds
from validator.study import Concern, Study, Trial

_PROTECTED_INPUT = Concern(
    limit="protected_input",
    title=say("The model reads a protected attribute"),
    observation=say("{model} uses {names}, declared as protected or derived from what is."),
    action=say(
        "Refit without it, or record the legal ground on which it may be used and list it in fairness.permitted."
    ),
    cause="protected",
)
"""The concern that a supplied model reads a protected attribute."""
_LEAKING_INPUT = Concern(
    limit="leaking_input",
    title=say("The model reads a feature that gives the outcome away"),
    observation=say("{model} uses {names}, which the leakage check flags."),
    action=say("Establish when the value becomes known. If that is after the decision, refit without it."),
    cause="leak",
)
"""The concern that a supplied model reads a feature that gives the outcome away."""
_UNSEEN_CATEGORIES = Concern(
    limit="unseen_categories",
    title=say("The model meets categories that it does not know"),
    observation=say("In {value} of the rows, {item} holds a label that {model} does not know."),
    action=say("Map the new or respelt labels to those of training, or refit the model with them."),
)
"""The concern that the data holds categories that a supplied model does not know."""
_UNSEEN_UNDER_REVIEW = replace(
    _UNSEEN_CATEGORIES,
    observation=say("In {value} of the rows in {sample}, {item} holds a label that {model} does not know."),
)
"""The same concern, where such categories are commonest in the sample under review."""
_MATERIAL_GAP = 0.1
"""The share by which loans with unknown labels must surely miss their expected defaults, to have reached the output."""
_FAR_ODDS = 1.25
"""The factor between two odds of default from which a booster's mean PD suggests a missing offset."""
_FAR_ERRORS = 4
"""How many standard errors of the default rate a mean PD must be off as well."""


@check(
    "implementation.inputs",
    say("What the model reads"),
    needs=[SUPPLIED],
    limits=["protected_input", "leaking_input", "unseen_categories"],
)
def inputs(study: Study) -> Iterator[Block]:
    """Test whether each supplied model reads a protected attribute, a leak, or categories that it does not know."""
    models: list[list[Cell]] = []
    unseen: list[tuple[Measure, list[Cell]]] = []
    for name in study.models:
        if not (supplied := study.portfolio.supplied.get(name)):
            continue
        used = inputs_in_use(study, name)
        parts = [say_count("{model} uses {count} feature.", "{model} uses {count} features.", len(used), model=name)]
        protected_cell: Cell = say("none declared")
        leaking_cell: Cell = say("not tested")
        if study.spec.fairness.attributes:
            protected = protected_inputs(study, name)
            # Age is lawful in many places, so its use is for people to judge.
            protected_cell = _count_inputs(
                study, name, "protected_inputs", protected, _PROTECTED_INPUT, symptom=is_only_age(study, protected)
            )
            wording = say("It reads what is declared as protected: {names}.", names=first_few(protected))
            parts.append(
                wording
                if protected
                else say("None is declared as protected, leaving aside what is permitted.")
                if study.spec.fairness.permitted
                else say("None is declared as protected.")
            )
        if study.everyone.rarer_outcomes:
            leaking = [column for column in leaking_features(study) if column in used]
            leaking_cell = _count_inputs(study, name, "leaking_inputs", leaking, _LEAKING_INPUT)
            wording = say("The outcome leaks through {names}.", names=first_few(leaking))
            if suspects := [column for column in dominant_features(study) if column in used and column not in leaking]:
                quiet = say("The leakage check asks when these are known: {names}.", names=first_few(suspects))
            else:
                quiet = say("None is flagged as a leak.")
            parts.append(wording if leaking else quiet)
        unseen += _unseen_categories(study, name)
        if unknown := flagged_items(share for share, _ in unseen if share.model == name):
            parts.append(say("It does not know many of the labels in {names}.", names=first_few(unknown)))
        offset = _missing_offset(study, name)
        yield lead(sentences(*parts, offset))
        if offset:
            yield conclusion(offset, "caveat")
        declared = study.spec.models[name]
        source = declared.file.name if declared.file else say("the spec") if declared.coefficients else "Python"
        sizes = count(len(supplied.columns)), count(len(used))
        models.append([name, supplied.predictor.description, source, *sizes, protected_cell, leaking_cell])
    yield Table(
        title=say("The models supplied"),
        columns=[
            say("Model"),
            say("Kind"),
            say("Source"),
            say("Inputs"),
            say("In use"),
            say("Protected"),
            say("Leaking"),
        ],
        rows=models,
    )
    yield from (share for share, _ in unseen)  # So that a finding lists the features in the model's order.
    if rows := [row for _, row in sorted(unseen, key=lambda pair: worst_first(pair[:1])) if row]:
        yield Table(
            title=say("Categories that the model does not know"),
            columns=[
                say("Model"),
                say("Feature"),
                say("Labels"),
                say("Rows"),
                say("Share of all rows"),
                study.reviewed.caption(say("Share")),
            ],
            rows=rows,
            shown=8,
            note=say(
                "A regression has a bin or a base level for these, so it is rated only if it knows no label at all."
            ),
        )


def _missing_offset(study: Study, model: str) -> Message | None:
    """A sentence on `init_score`, if a booster may have had one and its mean PD is far from what it should be."""
    supplied, column = study.portfolio.supplied[model], study.spec.models[model].pd
    if not (isinstance(supplied.predictor, Boosted) and supplied.predictor.may_lack_offset):
        return None
    assert supplied.pds is not None
    loans = study.everyone if column else study.reference.known
    if not len(loans) or loans.are_few or not (column or study.portfolio.outcome_kind == "default"):
        return None
    own = weighted_mean(supplied.pds[loans.rows], loans.weight)
    due = weighted_mean(study.pd(model)[loans.rows] if column else loans.outcome, loans.weight)
    noise = 0 if column else _FAR_ERRORS * np.sqrt(own * (1 - own) / len(loans))
    if abs(own - due) <= noise or np.ptp(log_odds(np.array([own, due]))) < np.log(_FAR_ODDS):
        return None
    return say(
        "The trees of {model} give a mean PD of {own}, against {due} in the data. If it was trained with init_score, "
        "which LightGBM does not save, these are not its PDs: give that score in {key}.",
        model=model,
        own=percent(own),
        due=percent(due),
        key=f"models.{model}.offset",
    )


def _count_inputs(
    study: Study, model: str, metric: str, names: list[str], concern: Concern, *, symptom: bool = False
) -> Measure:
    """The rated number of inputs that are at fault."""
    return study.measure(
        metric,
        len(names),
        Unit.COUNT,
        model=model,
        trial=Trial(concern, symptom=symptom, details={"names": first_few(names)}),
    )


def _unseen_categories(study: Study, model: str) -> Iterator[tuple[Measure, list[Cell]]]:
    """For each categorical input, the share of rows whose label the model does not know, and a table's row if any."""
    supplied = study.portfolio.supplied[model]
    for position, feature in enumerate(supplied.predictor.features):
        if feature.kind != "category" or position in supplied.predictor.unused_features:
            continue
        name, column = supplied.columns[position], supplied.read(position, study.everyone.row_numbers)
        codes, levels = factorize_labels(column)
        unknown = (feature.codes(column) < 0) & (codes >= 0)
        measure, reviewed = partial(study.measure, model=model, item=name), study.populations[study.headline]
        # A label that was respelt lately is lost among the training rows, so the sample under review counts apart.
        is_recent = unknown[reviewed.rows].mean() > unknown.mean()
        rows = reviewed.rows if is_recent else slice(None)
        knows_none = unknown[rows].any() and (unknown == (codes >= 0))[rows].all()
        trial = None
        if knows_none or not isinstance(supplied.predictor, Additive):
            concern = _UNSEEN_UNDER_REVIEW if is_recent else _UNSEEN_CATEGORIES
            trial = Trial(concern, symptom=not (knows_none or _misjudges(study, model, unknown)))
        rated = share = measure("unseen_share", unknown.mean(), Unit.PERCENT, trial=None if is_recent else trial)
        if is_recent:
            rated = measure(
                "reviewed_unseen_share", unknown[rows].mean(), Unit.PERCENT, sample=reviewed.name, trial=trial
            )
        if labels := {trimmed_label(levels[code]) for code in np.unique(codes[unknown])}:
            sizes: list[Cell] = [count(len(labels)), measure("unseen_rows", unknown.sum(), Unit.COUNT)]
            yield rated, [model, name, *sizes, share, rated if is_recent else percent(unknown[reviewed.rows].mean())]
        else:
            yield rated, []


def _misjudges(study: Study, model: str, rows: Flags) -> bool:
    """Whether the loans under review among these rows surely default otherwise than the model accounts for."""
    known = study.reviewed.known
    figures = subgroup_performance(study, (study.headline,), model, known.where(rows[known.rows]))
    low, high = figures.unexplained_gap.between(1 - study.rating_rule.red_confidence)
    return low > _MATERIAL_GAP or high < -_MATERIAL_GAP
