"""The check of each feature's gaps, constants, dead feeds and undeclared codes."""

from collections.abc import Iterator
from itertools import chain

from validator.checks.data.dead_feeds import dead_feed_measures, dead_feed_warning, first_period
from validator.checks.presenting import flagged_items, sentences, worst_first
from validator.declaration import ANY_OUTCOME, FEATURES, check
from validator.profiling.quality import FeatureQuality, feature_quality
from validator.results import (
    Block,
    Cell,
    Measure,
    Table,
    Unit,
    Value,
    conclusion,
    count,
    exact,
    first_few,
    lead,
    percent,
    say,
)
from validator.stats.estimate import Estimate
from validator.study import Concern, Study, Trial

_MOSTLY_MISSING = Concern(
    limit="missing_share",
    title=say("Features are mostly missing"),
    observation=say("{item} is missing in {value} of the rows."),
    action=say("Confirm that the gaps are by design, and that they will mean the same when the model is in use."),
)
"""The concern that a feature is mostly missing."""
_CONSTANT = Concern(
    limit="constant_feature",
    title=say("Features never vary"),
    observation=say("{item} is the same in every row."),
    action=say("Check the feed, or take the feature out."),
)
"""The concern that a feature never varies."""
_CODED = Concern(
    limit="undeclared_code",
    title=say("A code seems to be read as a number"),
    observation=say("In {item}, {value} of the rows hold {code}, far from the other values."),
    action=say("If it is a code, declare it in data.special_values, and check that the models treat it as one."),
)
"""The concern that a feature holds an undeclared code, such as 9999, that is read as a number."""
_SOURCE_CHANGED = Concern(
    limit="gap_change",
    title=say("A feature's gaps start or stop at a date"),
    observation=say("{item} is missing in {before} of the rows before {period}, and in {after} from then on."),
    action=say("Find what changed in the source. Across that date, being missing stands for time, not for risk."),
    cause="drift",
)
"""The concern that a feature's missing values start or stop at a date."""
_FEWEST_ROWS = 50
"""The fewest rows on which a feature with one value throughout is more than chance."""
_FEATURES_SHOWN = 8


@check(
    "data.quality",
    say("Quality of the features"),
    needs=[FEATURES],
    limits=["missing_share", "constant_feature", "dead_feed", "undeclared_code", "gap_change"],
    outcomes=ANY_OUTCOME,
)
def quality(study: Study) -> Iterator[Block]:
    """Tests each feature for being mostly missing, constant or miscoded, for a dead feed, and for new gaps."""
    profiles = feature_quality(study)
    measures = {name: list(_measures(study, name, profile)) for name, profile in profiles.items()}
    yield from chain(*measures.values())  # Findings then follow the order of the features.
    ranked = sorted(profiles, key=lambda name: worst_first(measures[name]))
    faulty = flagged_items(measure for name in ranked for measure in measures[name])
    feeds = {name: feed for name in ranked if (feed := profiles[name].dead_feed)}

    with_gaps = count(sum(profile.missing > 0 for profile in profiles.values()))
    wording = (
        say("Gaps occur in {gaps} of {all} features. These need attention: {names}.")
        if faulty
        else say("Gaps occur in {gaps} of {all} features; no feature is past the policy's limits.")
        if feeds or any(profile.code or profile.constant or profile.missing > 0.5 for profile in profiles.values())
        else say("Gaps occur in {gaps} of {all} features; none is mostly missing, constant or visibly miscoded.")
    )
    overview = wording.given(all=count(len(profiles)), gaps=with_gaps, names=first_few(faulty))
    yield lead(sentences(dead_feed_warning(study, feeds) if feeds else None, overview))
    if in_use := {name: feed for name, feed in feeds.items() if any(map(_is_dead_input, measures[name]))}:
        yield conclusion(dead_feed_warning(study, in_use), "caveat")
    originals = {
        profile.digest: name for name, profile in reversed(profiles.items()) if profile.digest and not profile.constant
    }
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
        rows=[
            _row(study, name, profiles[name], measures[name], originals.get(profiles[name].digest, name))
            for name in ranked
        ],
        shown=max(_FEATURES_SHOWN, min(len(faulty), 3 * _FEATURES_SHOWN)),
    )


def _is_dead_input(measure: Measure) -> bool:
    """Whether the measure holds a dead feed against a model."""
    return measure.metric == "dead_feed" and measure.flagged and measure.model is not None


def _measures(study: Study, name: str, profile: FeatureQuality) -> Iterator[Measure]:
    """One feature's share of gaps, then a measure for each other fault that it may have."""

    def measure(concern: Concern, value: Estimate | float, unit: Unit, family: int = 1, **details: Value) -> Measure:
        trial = Trial(concern, family=family, screening=True, affects=study.possible_users(name), details=details)
        return study.measure(concern.limit, value, unit, item=name, trial=trial)

    yield measure(_MOSTLY_MISSING, profile.missing, Unit.PERCENT)
    if profile.constant and profile.missing < 1 and study.portfolio.rows >= _FEWEST_ROWS:
        yield measure(_CONSTANT, 1, Unit.COUNT)
    if profile.dead_feed:
        yield from dead_feed_measures(study, name, profile.dead_feed)
    if profile.code:
        yield measure(_CODED, profile.code[1], Unit.PERCENT, code=exact(profile.code[0]))
    if (gaps := profile.gap_change) and (calendar := study.portfolio.calendar):
        tries = len(study.portfolio.features) * len(calendar.labels)
        sides = {"before": percent(gaps.before), "after": percent(gaps.after)}
        yield measure(_SOURCE_CHANGED, gaps.change, Unit.POINTS, tries, period=gaps.period, **sides)


def _row(study: Study, name: str, profile: FeatureQuality, measures: list[Measure], original: str) -> list[Cell]:
    """A feature's row of the table. `original` is the first feature with the same values, which may be itself."""
    remarks = []
    if profile.constant:
        remarks.append(say("constant"))
    if profile.dead_feed:
        remarks.append(say("dead since {period}", period=first_period(study, profile.dead_feed)))
    if profile.code:
        remarks.append(say("{code} may be a code", code=exact(profile.code[0])))
    if (gaps := profile.gap_change) and any(measure.flagged for measure in measures if measure.metric == "gap_change"):
        wording = say("gaps start in {period}") if gaps.change.value > 0 else say("gaps stop in {period}")
        remarks.append(wording.given(period=gaps.period))
    if original != name:
        remarks.append(say("a copy of {name}", name=original))
    percentiles: list[Cell] = [exact(float(f"{value:.3g}")) for value in profile.percentiles]
    return [
        name,
        measures[0],
        percent(profile.special) if profile.special else None,
        percent(profile.extreme) if profile.extreme else None,
        count(profile.distinct + profile.distinct_special),
        *(percentiles or [None] * 3),
        say("{names}", names=remarks) if remarks else None,
    ]
