"""`results.json`: everything that a document is rendered from."""

import json
from datetime import date
from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import Field, ModelWrapValidatorHandler, model_validator

from validator.results import format_1
from validator.results.blocks import Chart, Exhibit, Measure, Text
from validator.results.brand import Brand
from validator.results.provenance import Changes, Provenance, RunSettings
from validator.results.review import Review
from validator.results.text import RATING_WORDS, Message, Rating, Record, Value, say

Level = Literal["none", "minor", "major", "severe"]
Verdict = Literal["promote", "keep", "insufficient_evidence"]

TOPICS_OUTSIDE_CHAPTERS = ("summary", "scope")
"""What a review file can comment on, beside chapters and checks."""
LEVEL_WORDS: dict[Level, Message] = {
    "none": say("No deficiencies found"),
    "minor": say("Minor deficiencies"),
    "major": say("Major deficiencies"),
    "severe": say("Severe deficiencies"),
}
VERDICT_WORDS: dict[Verdict, Message] = {
    "promote": say("Promote the challenger"),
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

Standing = Rating | Literal["unrated", "not_run", "failed", "not_applicable"]
"""A rating, or why there is none. `unrated` is for evidence that informs and has no limit."""


STANDING_WORDS: dict[str, Message] = {
    **{str(rating): word for rating, word in RATING_WORDS.items()},
    "unrated": say("Not rated"),
    "not_run": say("Not run"),
    "failed": say("Failed"),
    "not_applicable": say("Not applicable"),
}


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
    """`explanation` and `enabled_by` in plain English, for programs."""
    rating: Rating | None = None
    explanation: Message | None = None
    """Why it did not run, how it failed, or why it is inconclusive."""
    enabled_by: str | None = None
    """The spec key that would let it run."""
    required: bool = False
    blocks: list[Exhibit] = []
    method: str
    """The method page, in Markdown."""

    @property
    def chapter(self) -> str:
        return self.id.partition(".")[0]

    @property
    def standing(self) -> Standing:
        return (self.rating or "unrated") if self.state == "ran" else self.state


class Finding(Record):
    """A deficiency: the measures of one check and model that are past one limit, and what to do about it."""

    id: str
    """`check/limit/model`, the same from run to run."""
    check: str
    model: str | None
    item: str | None
    """Set where the finding concerns exactly one of `items`."""
    rating: Literal["amber", "red"]
    severe: bool
    """Whether it invalidates the validation, as a leak does."""
    limit: str
    models: list[str]
    """The models that it counts against."""
    items: list[str]
    title: Message
    observations: list[Message]
    criterion: Message
    action: Message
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
    chapters: dict[str, Standing]


class Summary(Record):
    """The dossier's conclusion: one sentence, its reasons, and a chart."""

    headline: Message
    conclusion: list[Text]
    chart: Chart | None
    """The one chart that decides."""


class SignOff(Record):
    """The one page that a credit committee decides from."""

    verdict: Verdict
    challenger: str
    """The challenger that the verdict is about: the one with the strongest case."""
    verdicts: dict[str, Verdict]
    blocks: list[Exhibit]


class Results(Record):
    """All that a run computed, as `results.json` holds it. An earlier format is migrated as it is read."""

    format: Literal[2] = 2
    title: Value
    created: date
    synthetic: bool
    confidence: float
    currency: str | None
    control: list[tuple[Message, Value]]
    """Facts for the cover's document control, such as the data and its dates."""
    models: list[ModelResult]
    """The champion first."""
    summary: Summary
    sign_off: SignOff | None = None
    scope: list[Exhibit]
    chapters: dict[str, ChapterHeading]
    """By id, in the order of the dossier."""
    checks: list[CheckResult]
    metrics: list[Measure]
    findings: list[Finding]
    """The gravest first."""
    limits: list[Exhibit]
    """How ratings are given, and each limit that was applied."""
    cross_reference: list[Exhibit] = []
    settings: RunSettings
    provenance: Provenance | None = None
    changes: Changes | None = None
    brand: Brand = Brand()
    review: Review | None = Field(default=None, exclude=True)
    """Joined for rendering. It is kept in a file of its own."""
    _format_1: dict[str, Any] | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _migrate(cls, stored: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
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

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the inputs, figures and ratings, which an opinion and a signature refer to.

        It leaves out the day, the machine and the look, and all wording, so that mending a sentence voids no opinion.
        """
        if self._format_1:
            return format_1.fingerprint(self._format_1)
        numbers: list[str] = []  # Those of every sentence, table and chart, whether or not they have a name.
        json.loads(self.model_dump_json(include=_PAGES_WITH_FIGURES), parse_float=numbers.append)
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
