"""`results.json`: everything that a document is rendered from."""

import json
from collections import defaultdict
from datetime import date
from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import Field, ModelWrapValidatorHandler, model_validator

from validator.results import format_1
from validator.results.blocks import Chart, Exhibit, Measure, Text
from validator.results.brand import Brand
from validator.results.provenance import Changes, Provenance, RunSettings
from validator.results.review import Gravity, Review
from validator.results.text import RATING_WORDS, Message, Rating, Record, Value, say

Level = Literal["none", "minor", "major", "severe"]
"""A model's overall result: how grave its deficiencies are."""
Verdict = Literal["promote", "promote_with_conditions", "keep", "insufficient_evidence"]
"""The proposal on a challenger: promote it, perhaps on conditions; keep the champion; or it cannot be told."""

TOPICS_OUTSIDE_CHAPTERS = ("summary", "scope")
"""The sections that a review file can comment on, beside chapters and checks."""
LEVEL_WORDS: dict[Level, Message] = {
    "none": say("No deficiencies found"),
    "minor": say("Minor deficiencies"),
    "major": say("Major deficiencies"),
    "severe": say("Severe deficiencies"),
}
VERDICT_WORDS: dict[Verdict, Message] = {
    "promote": say("Promote the challenger"),
    "promote_with_conditions": say("Promote with conditions"),
    "keep": say("Keep the champion"),
    "insufficient_evidence": say("Insufficient evidence"),
}

_FACTS: dict[str, Any] = {
    "synthetic": True,
    "provenance": {"spec", "only"},
    "models": {"__all__": {"name", "role", "level", "incomplete"}},
    "sign_off": {"verdict", "challenger", "verdicts"},
    "metrics": {"__all__": {"check", "metric", "model", "sample", "item", "value", "low", "high", "rating", "edges"}},
    "findings": {"__all__": {"id", "rating", "severe", "models", "items"}},
    "changes": {"previous", "findings"},
}
"""The parts of the results that the fingerprint covers whole."""
_PAGES_WITH_FIGURES = {"control", "summary", "sign_off", "scope", "checks", "findings", "changes"}
"""The fields of the results whose numbers, but not whose wording, go into the fingerprint."""

Standing = Rating | Literal["unrated", "not_run", "failed", "not_applicable"]
"""A rating, or why there is none. `unrated` is for evidence that informs and has no limit."""


STANDING_WORDS: dict[str, Message] = {
    **{str(rating): word for rating, word in RATING_WORDS.items()},
    "unrated": say("Not rated"),
    "not_run": say("Not run"),
    "failed": say("Failed"),
    "not_applicable": say("Not applicable"),
}
"""The printed word for each rating, and for each reason that there is none."""


class ChapterHeading(Record):
    """What the documents need to know of a chapter, beside its checks."""

    title: Value
    optional: bool = False
    """Whether it is left out when none of its checks ran."""


class CheckResult(Record):
    """One check in the dossier: whether it ran, its rating, and its texts, tables and charts."""

    id: str
    title: Message
    state: Literal["ran", "not_run", "failed"]
    reason: str | None = None
    """Why it did not run or how it failed, with any spec key that would enable it, in English for programs."""
    rating: Rating | None = None
    explanation: Message | None = None
    """Why it did not run, how it failed, or why it is inconclusive."""
    enabled_by: str | None = None
    """The spec key that would let it run."""
    required: bool = False
    """Whether the policy counts a validation as incomplete without it."""
    blocks: list[Exhibit] = []
    """The texts, tables and charts of its section."""
    method: str
    """The method page, in Markdown."""

    @property
    def chapter(self) -> str:
        return self.id.partition(".")[0]

    @property
    def standing(self) -> Standing:
        """Its rating, or why it has none."""
        return (self.rating or "unrated") if self.state == "ran" else self.state


class Finding(Record):
    """A deficiency: the measures of one check and model that are past one limit, and what to do about it."""

    id: str
    """The finding's identifier, `check/limit/model`, which is the same from run to run."""
    check: str
    model: str | None
    """The model that was measured; None where the figure is no one model's, as with a fault in the data."""
    item: str | None
    """The feature, grade, period or segment that it concerns, where there is exactly one."""
    rating: Literal["amber", "red"]
    severe: bool
    """Whether it invalidates the validation, as a leak does."""
    limit: str
    """The name of the policy's limit that was passed."""
    models: list[str]
    """The models that it counts against."""
    items: list[str]
    """The features, grades, periods or segments that are past the limit."""
    title: Message
    observations: list[Message]
    """What was seen: a sentence for each of the first few measures that are past the limit."""
    criterion: Message
    """The policy's limit, in a sentence."""
    action: Message
    """What should be done about it."""
    part_of: str | None = None
    """The id of a finding with the same cause, under which documents show this one."""


class ModelResult(Record):
    """One model's overall level, and its standing in each chapter."""

    name: str
    role: Literal["champion", "challenger"]
    version: str | None
    level: Level
    incomplete: bool
    """Whether a check crashed or was left out, or a required one did not run or is inconclusive."""
    unsettled: list[str] = []
    """The ids of the checks that make it incomplete, but for those that are not required and were only left out."""
    chapters: dict[str, Standing]
    """The model's worst rating in each chapter, or why it has none, by the chapter's id."""


class Summary(Record):
    """The dossier's conclusion: one sentence, its reasons, and a chart."""

    headline: Message
    conclusion: list[Text]
    """The paragraphs under the headline: what the checks concluded, and their caveats."""
    chart: Chart | None
    """The one chart that the summary shows, as its chief evidence."""


class SignOff(Record):
    """The one page that a credit committee decides from."""

    verdict: Verdict
    challenger: str
    """The challenger that the verdict is about: the one with the strongest case."""
    verdicts: dict[str, Verdict]
    """The proposal on each challenger, by name."""
    blocks: list[Exhibit]


class Results(Record):
    """All that a run computed, as `results.json` holds it. An earlier format is migrated as it is read."""

    format: Literal[2] = 2
    """The version of the file's layout."""
    title: Value
    created: date
    synthetic: bool
    """Whether the loans are made up."""
    confidence: float
    """The confidence level of the printed intervals, such as 0.95."""
    currency: str | None
    control: list[tuple[Message, Value]]
    """Facts for the cover's document control, such as the data and its dates."""
    models: list[ModelResult]
    """Each model's overall level and its standing in each chapter, the champion first."""
    summary: Summary
    sign_off: SignOff | None = None
    scope: list[Exhibit]
    """The section on which models were tested and on what data, with the model card."""
    chapters: dict[str, ChapterHeading]
    """Each chapter's heading, by id, in the order of the dossier."""
    checks: list[CheckResult]
    metrics: list[Measure]
    """Every named figure that the checks stated, with its interval and rating."""
    findings: list[Finding]
    """The deficiencies that the checks found, the gravest first."""
    limits: list[Exhibit]
    """The appendix on how ratings are given, with each limit that was applied."""
    cross_reference: list[Exhibit] = []
    """The appendix that sets each clause of the chosen regulations against its evidence."""
    settings: RunSettings
    provenance: Provenance | None = None
    changes: Changes | None = None
    brand: Brand = Brand()
    review: Review | None = Field(default=None, exclude=True)
    """What people wrote in the review file. It is joined for rendering, and not stored with the results."""
    _format_1: dict[str, Any] | None = None
    """The contents of the file, if it was in format 1 and had to be migrated."""

    @model_validator(mode="wrap")
    @classmethod
    def _migrate(cls, stored: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Validate stored results, first bringing those of format 1 to the present format."""
        if not (isinstance(stored, dict) and stored.get("format") == 1):
            return validate(stored)
        try:
            results = validate(format_1.migrate(stored))
        except (KeyError, TypeError) as error:
            raise ValueError(f"its manifest cannot be read: {error!r}") from None
        results._format_1 = stored
        return results

    @property
    def stored_in_format_1(self) -> dict[str, Any] | None:
        """The file that these results were migrated from, if any. Their fingerprint is that file's."""
        return self._format_1

    @property
    def main_findings(self) -> list[Finding]:
        """The findings that are not shown under another of the same cause."""
        return [finding for finding in self.findings if finding.part_of is None]

    def gravities(self) -> dict[str, Gravity]:
        """Each finding's rating and worst figure, by its id."""
        flagged: dict[tuple[str, str | None, str | None, str | None], list[Measure]] = defaultdict(list)
        for measure in self.metrics:
            if measure.flagged and measure.value is not None:
                flagged[measure.check, measure.limit, measure.model, measure.rating].append(measure)
        gravities = {}
        for finding in self.findings:
            measures = flagged[finding.check, finding.limit, finding.model, finding.rating]
            gravities[finding.id] = max(
                (Gravity(finding.rating, measure.value, measure.edges) for measure in measures),
                key=lambda gravity: gravity.past_limit(gravity.figure or 0),
                default=Gravity(finding.rating),
            )
        return gravities

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the inputs, figures and ratings, which an opinion and a signature refer to.

        It leaves out the day, the machine and the look, and all wording, so that mending a sentence voids no opinion.
        """
        if self._format_1:
            return format_1.fingerprint(self._format_1)
        numbers: list[str] = []  # Those of every sentence, table and chart, whether or not they have a name.
        pages = self.model_dump_json(include=_PAGES_WITH_FIGURES)
        json.loads(pages, parse_float=numbers.append, object_pairs_hook=len)  # The hook lets each object go at once.
        # A bank's own check counts by its figures, like a built-in one: its file holds its wording too.
        inputs = (
            [source.sha256 for source in self.provenance.inputs if source.kind != "check"] if self.provenance else []
        )
        checks = [(check.id, check.standing) for check in self.checks if check.state != "not_run"]
        facts = json.dumps([inputs, checks, numbers]) + self.model_dump_json(include=_FACTS, exclude_defaults=True)
        return sha256(facts.encode()).hexdigest()

    @property
    def topics(self) -> list[str]:
        """All that a review file can comment on."""
        ids = [check.id for check in self.checks]
        return [*TOPICS_OUTSIDE_CHAPTERS, *dict.fromkeys(check.chapter for check in self.checks), *ids]
