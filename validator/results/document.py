"""`results.json`: everything that a document is rendered from."""

import hashlib
from datetime import date
from typing import Any, Literal

from pydantic import Field

from validator.results.blocks import Chart, Exhibit, Measure, Table, Text
from validator.results.brand import Brand
from validator.results.provenance import Changes, Provenance
from validator.results.review import Review
from validator.results.text import RATING_WORDS, Message, Rating, Record, Value, say

Level = Literal["none", "minor", "major", "severe"]
Verdict = Literal["promote", "keep", "insufficient_evidence"]

CHAPTERS = {
    "data": say("Data and samples"),
    "development": say("Development record"),
    "stability": say("Stability"),
    "factors": say("Factors"),
    "discrimination": say("Discrimination"),
    "calibration": say("Calibration"),
    "economics": say("Economics"),
    "comparison": say("Champion against challenger"),
    "segments": say("Segments and periods"),
    "fairness": say("Fairness"),
    "explainability": say("Explainability"),
    "implementation": say("Implementation"),
}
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

INCIDENTAL: dict[str, Any] = {"created": True, "manifest": True, "brand": True, "provenance": {"spec_file"}}
"""The parts of the results that are outside the fingerprint."""

Standing = Rating | Literal["unrated", "not_run", "failed", "not_applicable"]
"""A rating, or why there is none. `unrated` is for evidence that informs and has no limit."""


STANDING_WORDS: dict[str, Message] = {
    **{str(rating): word for rating, word in RATING_WORDS.items()},
    "unrated": say("Not rated"),
    "not_run": say("Not run"),
    "failed": say("Failed"),
    "not_applicable": say("Not applicable"),
}


class CheckResult(Record):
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
    id: str
    """The same from run to run."""
    check: str
    model: str | None
    item: str | None
    """Set where the finding concerns exactly one of `items`."""
    rating: Literal["amber", "red"]
    severe: bool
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
    name: str
    role: Literal["champion", "challenger"]
    version: str | None
    level: Level
    incomplete: bool
    """A required check did not run or is inconclusive."""
    chapters: dict[str, Standing]


class Summary(Record):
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
    format: Literal[1] = 1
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
    checks: list[CheckResult]
    metrics: list[Measure]
    findings: list[Finding]
    """The gravest first."""
    limits: list[Exhibit]
    """How ratings are given, and each limit that was applied."""
    cross_reference: list[Exhibit] = []
    manifest: Table
    provenance: Provenance | None = None
    changes: Changes | None = None
    brand: Brand = Brand()
    review: Review | None = Field(default=None, exclude=True)
    """Joined for rendering. It is kept in a file of its own."""

    @property
    def main_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.part_of is None]

    @property
    def fingerprint(self) -> str:
        """SHA-256 of all but the day, the machine and the look, so that a faithful re-run has the same one."""
        return hashlib.sha256(self.model_dump_json(exclude=INCIDENTAL, exclude_defaults=True).encode()).hexdigest()

    @property
    def topics(self) -> list[str]:
        """What a review can comment on."""
        ids = [check.id for check in self.checks]
        return ["summary", "scope", *dict.fromkeys(check.chapter for check in self.checks), *ids]
