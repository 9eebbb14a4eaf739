"""What people write about the results: the contents of `review.toml`."""

import datetime
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, Strict, model_validator

from validator.results.text import Message, say
from validator.settings import Section

Decision = Literal["approve", "approve_with_conditions", "reject", "insufficient_evidence"]
"""What the validator, or another signer, decides about the model."""
Severity = Literal["low", "medium", "high", "critical"]
"""How grave a reviewer judges a finding to be."""
Status = Literal["open", "in_progress", "disputed", "closed"]
"""How far the work on a finding has come."""
WaiverState = Literal["none", "in_force", "expired", "outgrown", "doubled"]
"""Whether a waiver counts. It is `outgrown` by an amber finding that turned red, or `doubled` by a red that grew."""

DECISION_WORDS: dict[Decision, Message] = {
    "approve": say("Approve"),
    "approve_with_conditions": say("Approve with conditions"),
    "reject": say("Reject"),
    "insufficient_evidence": say("Insufficient evidence"),
}
SEVERITY_WORDS: dict[Severity, Message] = {
    "low": say("Low severity"),
    "medium": say("Medium severity"),
    "high": say("High severity"),
    "critical": say("Critical"),
}
STATUS_WORDS: dict[Status, Message] = {
    "open": say("Open"),
    "in_progress": say("In progress"),
    "disputed": say("Disputed"),
    "closed": say("Closed"),
}
SIGNER_WORDS = {
    "developer": say("Model developer"),
    "validator": say("Independent validator"),
    "head_of_risk": say("Head of risk"),
}
"""The title of each role that has a line to sign on under the opinion."""


def as_keyword(value: Any) -> Any:
    """A typed choice in the form of a key, so that "In progress" and "in-progress" are both `in_progress`."""
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


def _as_date(value: Any) -> Any:
    """Read text like 2027-06-30 as a date, and leave any other type as it is."""
    if isinstance(value, str):
        try:
            return datetime.date.fromisoformat(value)
        except ValueError:
            raise ValueError("should be a date, like 2027-06-30") from None
    return value


_AnySpelling = BeforeValidator(as_keyword)
"""Lets a choice be typed in any case, and with spaces or hyphens for its underscores."""
Day = Annotated[datetime.date, Strict(), BeforeValidator(_as_date)]
"""A date in the review file, written as a TOML date or as text like 2027-06-30."""


class Waiver(Section):
    """Someone's acceptance of a finding, until a date."""

    approver: str
    reason: str
    expires: Day
    """The last day on which it counts."""


class Answer(Section):
    """What people say of one finding: its severity, status, owner, response and any waiver."""

    rating: Literal["amber", "red"] | None = None
    """What the finding was rated when the answer was drafted."""
    figure: float | None = None
    """The finding's worst figure at that time."""
    severity: Annotated[Severity, _AnySpelling] | None = None
    status: Annotated[Status, _AnySpelling] = "open"
    owner: str | None = None
    """Who is to mend the finding."""
    due: Day | None = None
    """The day by which it is to be mended."""
    response: str | None = None
    waiver: Waiver | None = None

    @property
    def is_blank(self) -> bool:
        """Whether nobody has filled it in."""
        return self.status == "open" and not any([self.severity, self.owner, self.due, self.response, self.waiver])


class Gravity(NamedTuple):
    """How grave a check's finding is now, for a waiver to be held against."""

    rating: Literal["amber", "red"]
    figure: float | None = None
    """Its worst figure, if any is shown."""
    edges: tuple[float, ...] = ()
    """The values at which that figure's rating changes."""

    def past_limit(self, figure: float) -> float:
        """How far a flagged figure lies past the mildest edge on its side."""
        is_two_sided = len(set(self.edges)) > 1 and all(-edge in self.edges for edge in self.edges)
        side = abs if is_two_sided else float
        return max((abs(side(figure) - side(edge)) for edge in self.edges), default=0)

    def has_doubled_since(self, figure: float | None) -> bool:
        """Whether it is red, and over twice as far past its limit as the earlier figure was."""
        if self.rating != "red" or self.figure is None or figure is None:
            return False
        return self.past_limit(self.figure) > 2 * self.past_limit(figure)


class OwnFinding(Answer):
    """A finding that the reviewer raised, which no check did."""

    title: str
    observation: str
    severity: Annotated[Severity, _AnySpelling]
    criterion: str | None = None
    """The rule or standard that the model falls short of."""
    action: str | None = None
    evidence: str | None = None
    """Where the evidence lies: a check's id, or any other reference."""


class Opinion(Section):
    """The validator's decision, with its reasons and conditions."""

    decision: Annotated[Decision, _AnySpelling] | None = None
    by: str | None = None
    """The name of the validator who gives it."""
    date: Day | None = None
    text: str | None = None
    """The reasons for the decision, in Markdown."""
    conditions: list[str] = Field(default_factory=list)
    """The conditions on which the model may be used."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """Refuse a decision that lacks its author, date or reasons, or the conditions that it speaks of."""
        absent = [key for key in ("by", "date", "text") if not getattr(self, key)]
        if self.decision == "approve_with_conditions" and not self.conditions:
            absent.append("conditions")
        if self.decision and absent:
            raise ValueError(f"this decision also needs {' and '.join(absent)}")
        return self


class ReviewFile(Section):
    """All that `review.toml` may say."""

    fingerprint: Annotated[str, Field(min_length=16)]
    """The fingerprint of the results that were reviewed, or its start."""
    opinion: Opinion = Opinion()
    commentary: dict[str, str] = Field(default_factory=dict)
    """The reviewer's comments, by `summary`, `scope`, chapter or check id."""
    findings: dict[str, Answer] = Field(default_factory=dict)
    """The answer to each of the checks' findings, by its id."""
    own_findings: dict[str, OwnFinding] = Field(default_factory=dict)
    """The findings that the reviewer raised, by a short name."""


class Review(ReviewFile):
    """A review file as it was read on one day."""

    as_of: datetime.date
    """The day on which the file was read, by which waivers and due dates are judged."""
    source: bytes = Field(repr=False)
    """The file's bytes, exactly as they were written."""
    is_edited: bool = False
    """Whether the file has changed since its dossier was last written."""

    @property
    def is_blank(self) -> bool:
        """Whether nobody has filled anything in."""
        is_answered = not all(answer.is_blank for answer in self.findings.values())
        return not (is_answered or self.commentary or self.own_findings or self.opinion != Opinion())

    def is_of(self, fingerprint: str) -> bool:
        """Whether it was written for the results with this fingerprint."""
        return fingerprint.startswith(self.fingerprint)

    def decision_on(self, fingerprint: str) -> Decision | None:
        """The validator's decision, if it was given on the results with this fingerprint."""
        return self.opinion.decision if self.is_of(fingerprint) else None

    def waiver_state(self, answer: Answer, gravity: Gravity | None) -> WaiverState:
        """Whether the answer's waiver counts today. A reviewer's own finding has no `gravity`."""
        if answer.waiver is None:
            return "none"
        if answer.waiver.expires < self.as_of:
            return "expired"
        if gravity and (answer.rating, gravity.rating) == ("amber", "red"):
            return "outgrown"
        return "doubled" if gravity and gravity.has_doubled_since(answer.figure) else "in_force"

    def waives(self, finding_id: str, gravity: Gravity) -> bool:
        """Whether a waiver of the finding, as grave as it now is, is in force."""
        return self.waiver_state(self.findings.get(finding_id, Answer()), gravity) == "in_force"
