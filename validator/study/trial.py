"""How a check asks for a measure to be rated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from validator.results import Message, Value


@dataclass(frozen=True)
class Concern:
    """The wording of the finding that is raised when a measure is past the policy's limit called `limit`.

    The messages may hold {value}, {model}, {sample}, {reference}, {item} and any of the trial's details.
    """

    limit: str
    """The name of the policy's limit that the measure is rated against."""
    title: Message
    observation: Message
    """The finding's sentence on what was seen."""
    action: Message
    """The finding's sentence on what should be done."""
    cause: str | None = None
    """A name for the underlying fault. Findings on one model that share a cause are shown as one."""


@dataclass(frozen=True)
class Trial:
    """A request to rate a measure: the concern that it tests, and what the rating rule must know of the evidence."""

    concern: Concern
    """The limit to rate against, and the wording of the finding if the measure is past it."""
    defaults: int | None = None
    """How many defaults the measure rests on, where outcomes matter."""
    family: int = 1
    """How many like measures are rated at once, for Bonferroni's correction."""
    noise: float | None = None
    """The measure's noise level: the size that it reaches by chance alone."""
    doubt: Message | None = None
    """A reason why the measure cannot be green, whatever its value."""
    blocked: Message | None = None
    """A reason why the measure can be neither green nor a finding."""
    screening: bool = False
    """Whether it is one of many small slices, so that too little data in it leaves the check's rating alone."""
    affects: Sequence[str] | None = None
    """The models that the rating counts against, where that is neither the measure's own nor all of them."""
    details: Mapping[str, Value | Sequence[Value]] = field(default_factory=dict)
    """Values for the concern's own placeholders."""
    exact: bool = False
    """Whether its interval is exact on few defaults. Too few of them then withhold a green, but no amber or red."""
    null: float | None = None
    """Its value when nothing is wrong. A figure past the amber limit is then amber once its interval excludes this."""
    gross: bool = False
    """Whether a figure far past the red limit is red once its interval, at the red confidence, excludes `null`."""
    symptom: bool = False
    """Whether it is not shown to reach the model's output, so that it is amber at most."""
