"""From rated measures to findings, and from findings to each model's overall level."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from validator.engine.execution import CheckRun, combined_rating
from validator.policy import Policy
from validator.results import Finding, Level, Measure, Message, ModelResult, Standing, say, say_count
from validator.study import Study

_MOST_OBSERVATIONS = 6
"""The most measures that one finding describes one by one. The rest are only counted."""
_NO_ANSWER = ("not_run", "inconclusive")
"""The standings in which a required check leaves a validation incomplete."""


class Assessment:
    """The finished checks of a study with their findings and each model's level: what a review concludes from."""

    def __init__(self, study: Study, policy: Policy, runs: Sequence[CheckRun]) -> None:
        self.study, self.policy, self.runs = study, policy, runs
        self.measures = [measure for run in runs for measure in run.measures]
        self.findings = self._findings(None)
        """One for each check, limit and model. The gravest come first, and last those that count against no model."""
        self.models = list(map(self._model_result, study.models))

    def metric(self, name: str, model: str) -> Measure | None:
        """The model's measure of that name on the whole sample under review, if a check stated it."""
        key = (name, model, self.study.headline, None)
        return next((measure for measure in self.measures if measure.key == key), None)

    def result_of(self, model: str) -> ModelResult:
        """The model's overall level, and what leaves its validation incomplete."""
        return self.models[self.study.models.index(model)]

    def gravity(self, measure: Measure) -> str | None:
        """Amber, red or severe, for a measure that is past its limit."""
        if measure.limit is None or not measure.flagged:
            return None
        return "severe" if measure.rating == "red" and self.policy.limits[measure.limit].severe else measure.rating

    def findings_against(self, model: str) -> list[Finding]:
        """The findings as they bear on one model, without the features that only other models read."""
        return self._findings(model)

    def measures_behind(self, finding: Finding) -> list[Measure]:
        """The measures that are past the finding's limit."""
        source = (finding.check, finding.limit, finding.model)
        return [
            measure
            for measure in self.measures
            if measure.flagged and (measure.check, measure.limit, measure.model) == source
        ]

    def chapter_standing(self, chapter: str, model: str) -> Standing:
        """The model's worst rating in a chapter, or why it has none."""
        return standing([run for run in self.runs if run.check.chapter == chapter], model)

    def _findings(self, against: str | None) -> list[Finding]:
        """All findings, or those against one model, in order, each pointing to the first one of the same cause."""
        found = [pair for run in self.runs for pair in self._findings_with_gravest(run, against)]
        found.sort(key=lambda pair: self._precedence(*pair))
        first_of_cause: dict[tuple[str, str | None], str] = {}
        findings = []
        for finding, gravest in found:
            first = first_of_cause.setdefault((gravest.cause or finding.id, finding.model), finding.id)
            findings.append(finding if first == finding.id else finding.model_copy(update={"part_of": first}))
        return findings

    def _precedence(self, finding: Finding, gravest: Measure) -> tuple[bool, ...]:
        """A key that puts graver findings first: by rating, then a doubt on validity, then harm before a symptom."""
        limit = self.policy.limits[finding.limit]
        could_be_red = limit.red is not None and not gravest.symptom
        return not finding.models, finding.rating != "red", not limit.severe, not could_be_red

    def _findings_with_gravest(self, run: CheckRun, against: str | None) -> Iterator[tuple[Finding, Measure]]:
        """A check's findings, one for each limit and model, each with its gravest measure."""
        groups: dict[tuple[str, str | None], list[Measure]] = defaultdict(list)
        for measure in run.measures:
            if measure.finding and measure.limit and (against is None or measure.bears_on(against)):
                groups[measure.limit, measure.model].append(measure)
        for (limit, model), measures in groups.items():
            measures.sort(key=lambda measure: measure.rating != "red")
            texts = [measure.finding for measure in measures if measure.finding]
            observations = [text.observation for text in texts[:_MOST_OBSERVATIONS]]
            if more := len(texts) - len(observations):
                rest = say_count("{count} more is past the limit.", "{count} more are past the limit.", more)
                observations.append(rest)
            items = list(dict.fromkeys(measure.item for measure in measures))
            finding = Finding(
                id="/".join(filter(None, [run.check.id, limit, model])),
                check=run.check.id,
                model=model,
                item=items[0] if len(items) == 1 else None,
                rating="red" if measures[0].rating == "red" else "amber",
                severe=self.gravity(measures[0]) == "severe",
                limit=limit,
                models=[name for name in self.study.models if any(measure.bears_on(name) for measure in measures)],
                items=[item for item in items if item is not None],
                title=texts[0].title,
                observations=observations,
                criterion=self._criterion(limit, measures[0]),
                action=texts[0].action,
            )
            yield finding, measures[0]

    def _criterion(self, name: str, gravest: Measure) -> Message:
        """The limit in words, with the reason that a figure past its red threshold can still be amber."""
        limit, described = self.policy.limits[name], self.policy.describe(name)
        if gravest.rating == "red" or limit.red is None or gravest.value is None:
            return described
        wording = say("{criterion} Red also needs clear evidence that the model's output is materially harmed now.")
        is_past_red = limit.badness(gravest.value) > limit.badness(limit.red)
        return wording.given(criterion=described) if is_past_red else described

    def _model_result(self, model: str) -> ModelResult:
        """A model's overall level, whether its validation is incomplete, and its standing in each chapter."""
        declared = self.study.spec.models[model]
        gravities = {self.gravity(measure) for measure in self.measures if measure.bears_on(model)}
        levels: list[Level] = [getattr(self.policy.levels, gravity) for gravity in gravities if gravity]
        unsettled = [
            run.check.id
            for run in self.runs
            if run.result.state == "failed"
            or (run.result.required and run.check.suits(declared) and standing([run], model) in _NO_ANSWER)
        ]
        chapters = dict.fromkeys(run.check.chapter for run in self.runs)
        return ModelResult(
            name=model,
            role="champion" if model == self.study.spec.champion else "challenger",
            version=declared.version,
            level=max(levels, key=get_args(Level).index, default="none"),
            incomplete=bool(unsettled) or any(run.left_out for run in self.runs),
            unsettled=unsettled,
            chapters={chapter: self.chapter_standing(chapter, model) for chapter in chapters},
        )


def standing(runs: Sequence[CheckRun], model: str) -> Standing:
    """The model's worst rating in these checks, or why it has none."""
    measures = [measure for run in runs for measure in run.measures if measure.bears_on(model)]
    rating, states = combined_rating(measures), {run.result.state for run in runs}
    if "failed" in states and rating not in ("amber", "red"):
        return "failed"
    if "ran" not in states:
        return "not_run"
    return rating or ("unrated" if measures else "not_applicable")
