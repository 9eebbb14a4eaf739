from collections.abc import Iterator

from validator.checks.presenting import flagged_items, worst_first
from validator.declaration import FEATURES, check
from validator.profiling.quality import FeatureQuality, feature_quality
from validator.results import (
    Block,
    Cell,
    Figure,
    Measure,
    Message,
    Table,
    Unit,
    Value,
    count,
    exact,
    first_few,
    lead,
    percent,
    say,
)
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, Trial

_SPARSE = Concern(
    limit="missing_share",
    title=say("Features are mostly missing"),
    observation=say("{item} is missing in {value} of the rows."),
    action=say("Confirm that the gaps are by design, and that they will mean the same when the model is in use."),
)
_CONSTANT = Concern(
    limit="constant_feature",
    title=say("Features never vary"),
    observation=say("{item} is the same in every row."),
    action=say("Check the feed, or take the feature out."),
)
_CODED = Concern(
    limit="undeclared_code",
    title=say("A code seems to be read as a number"),
    observation=say("In {item}, {value} of the rows hold {code}, far from every other value."),
    action=say("If it is a code, declare it in data.special_values, and check that the models treat it as one."),
)
_SOURCE_CHANGED = Concern(
    limit="gap_change",
    title=say("A feature's gaps start or stop at a date"),
    observation=say("{item} is missing in {before} of the rows before {period}, and in {after} from then on."),
    action=say("Find what changed in the source. Across that date, being missing stands for time, not for risk."),
    cause="drift",
)
_SHOWN = 8


@check(
    "data.quality",
    say("Quality of the features"),
    needs=[FEATURES],
    limits=["missing_share", "constant_feature", "undeclared_code", "gap_change"],
)
def quality(study: Study) -> Iterator[Block]:
    found = feature_quality(study)
    measures = {name: list(_measures(study, name, one)) for name, one in found.items()}
    yield from (measure for own in measures.values() for measure in own)
    ranked = sorted(found, key=lambda name: worst_first(measures[name]))
    faulty = flagged_items(measure for name in ranked for measure in measures[name])

    with_gaps = count(sum(one.missing > 0 for one in found.values()))
    wording = (
        say("Gaps occur in {gaps} of {all} features. These need attention: {names}.")
        if faulty
        else say("Gaps occur in {gaps} of {all} features; none is mostly missing, constant or visibly miscoded.")
    )
    yield lead(wording.given(all=count(len(found)), gaps=with_gaps, names=first_few(faulty)))
    first_with = {one.digest: name for name, one in reversed(found.items()) if one.digest and not one.constant}
    yield Table(
        title=say("What each feature holds, the most doubtful first"),
        columns=[
            say("Feature"),
            say("Missing"),
            say("Special"),
            say("Extreme"),
            say("Distinct values"),
            say("1st percentile"),
            say("Median"),
            say("99th percentile"),
            say("Remark"),
        ],
        rows=[_row(name, found[name], measures[name], first_with.get(found[name].digest, name)) for name in ranked],
        shown=max(_SHOWN, min(len(faulty), 3 * _SHOWN)),
    )


def _measures(study: Study, name: str, found: FeatureQuality) -> Iterator[Measure]:
    def measure(concern: Concern, value: Estimate | float, unit: Unit, family: int = 1, **details: Value) -> Measure:
        trial = Trial(concern, family=family, screening=True, affects=study.possible_users(name), details=details)
        return study.measure(concern.limit, value, unit, item=name, trial=trial)

    yield measure(_SPARSE, found.missing, Unit.PERCENT)
    if found.constant and found.missing < 1:
        yield measure(_CONSTANT, 1, Unit.COUNT)
    if found.code:
        yield measure(_CODED, found.code[1], Unit.PERCENT, code=exact(found.code[0]))
    if (gaps := found.gap_change) and (calendar := study.portfolio.calendar):
        tries = len(study.portfolio.features) * len(calendar.labels)
        sides = {"before": percent(gaps.before), "after": percent(gaps.after)}
        yield measure(_SOURCE_CHANGED, gaps.change, Unit.POINTS, tries, period=gaps.period, **sides)


def _row(name: str, found: FeatureQuality, measures: list[Measure], copy_of: str) -> list[Cell]:
    return [
        name,
        measures[0],
        percent(found.special) if found.special else None,
        percent(found.extreme) if found.extreme else None,
        count(found.distinct),
        *(map(_three_digits, found.percentiles) if found.percentiles else [None] * 3),
        _remark(found, {one.metric for one in measures if one.flagged}, None if copy_of == name else copy_of),
    ]


def _three_digits(value: float) -> Figure:
    return exact(float(f"{value:.3g}"))


def _remark(found: FeatureQuality, flagged: set[str], copy_of: str | None) -> Message | None:
    remarks = []
    if found.constant:
        remarks.append(say("constant"))
    if found.code:
        remarks.append(say("{code} may be a code", code=exact(found.code[0])))
    if found.gap_change and "gap_change" in flagged:
        wording = say("gaps start in {period}") if found.gap_change.change.value > 0 else say("gaps stop in {period}")
        remarks.append(wording.given(period=found.gap_change.period))
    if copy_of:
        remarks.append(say("a copy of {name}", name=copy_of))
    return say("{names}", names=remarks) if remarks else None
