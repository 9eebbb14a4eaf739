"""The four kinds of block that a check yields: text, measure, table and chart."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from validator.results.items import Segment
from validator.results.text import Figure, Message, Number, Record, Unit, Value


class Link(Record):
    """A table's cell that points to a check's section."""

    check: str


Cell = Value | Link | None
"""What one cell of a table holds: a value, a link to a check, or nothing."""
Placement = Literal["body", "appendix", "data", "summary", "sign_off"]
"""Where a block is printed: in the check's own section, among the appendix's sheets, nowhere, or on a front page."""
FRONT_PAGES = ("summary", "sign_off")
"""The placements that send a block out of its check's section, to the summary or the sign-off page."""


class FindingText(Record):
    """What a finding says of a measure that is past its limit."""

    title: Message
    observation: Message
    """What was seen, with the figure."""
    action: Message
    """What should be done about it."""


class Measure(Figure):
    """A figure with a metric's name, for `results.json`, and its rating if it was held against a limit."""

    check: str = ""
    """The id of the check that stated it."""
    metric: str
    """The name of what is measured, such as `gini`."""
    model: str | None = None
    sample: str | None = None
    item: str | None = None
    """The feature, grade, period, segment or scenario that it is about, in words. The next four give it as facts."""
    period: str | None = None
    """The label of the period that it is about."""
    segment: Segment | None = None
    """The segment of loans that it is about."""
    scenario: dict[str, float] | None = None
    """The assumptions of the scenario that it is about, such as `{"margin_shift": 0.05, "lgd_shift": 0}`."""
    pair: tuple[str, str] | None = None
    """The two factors that it is about, or the two grades in the order of the move from one to the other."""
    affects: list[str] | None = Field(default=None, exclude=True)
    """The models that its rating counts against, where that is neither `model` alone nor all of them."""
    limit: str | None = None
    """The policy's limit that it was rated against."""
    doubt: Message | None = None
    """Why it is inconclusive."""
    screening: bool = False
    """Whether it is one of many small slices, so that too little data in it leaves the check's rating alone."""
    cause: str | None = Field(default=None, exclude=True)
    """A name for the underlying fault. Findings on one model that share a cause are shown as one."""
    symptom: bool = Field(default=False, exclude=True)
    """Whether it is a symptom that was not shown to reach a model's output."""
    finding: FindingText | None = Field(default=None, exclude=True)
    """What its finding says, where it is amber or red."""

    @property
    def key(self) -> tuple[str, str | None, str | None, str | None]:
        """What identifies it among all the measures of a run."""
        return self.metric, self.model, self.sample, self.item

    @property
    def flagged(self) -> bool:
        """Whether it is amber or red."""
        return self.rating in ("amber", "red")

    def bears_on(self, model: str) -> bool:
        """Whether its rating counts against the model."""
        return self.model in (None, model) if self.affects is None else model in self.affects


class Text(Record):
    """A paragraph: a `lead` gives a check's result, a `caveat` warns of what may mislead, a `heading` starts a part."""

    kind: Literal["text"] = "text"
    message: Message
    role: Literal["lead", "body", "caveat", "heading"] = "body"
    """What the paragraph does in its section, which chooses its style."""
    placement: Placement = "body"
    about: str | None = Field(default=None, exclude=True)
    """The challenger that it speaks of, on the sign-off page. Likewise for a table or a chart."""


class Table(Record):
    """A table. A cell that is a figure shows its interval and its rating, where it has them; None is an empty cell."""

    kind: Literal["table"] = "table"
    title: Message
    columns: list[Value]
    rows: list[list[Cell]]
    note: Message | None = None
    shown: int | None = None
    """How many leading rows the documents print. They say where the rest is."""
    groups: int = 0
    """How many leading columns name a group, to be printed only where the group changes."""
    emphasis: list[int] = []
    """Rows to stand out, such as a total or the deployed rule."""
    placement: Placement = "body"
    about: str | None = Field(default=None, exclude=True)
    """The challenger that it speaks of, on the sign-off page."""

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        """Refuse a table with a row that has more or fewer cells than there are columns."""
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("every row needs one cell for each column")
        return self


def _plain_list(values: Any) -> Any:
    """An array as a Python list; anything else as it is."""
    return values.tolist() if hasattr(values, "tolist") else values


Coordinates = Annotated[Sequence[Number], BeforeValidator(_plain_list)]
"""One coordinate of each point of a series, given as a list or an array."""


class Axis(Record):
    """One axis of a chart, or the colour scale of a heat map."""

    label: Value | None = None
    unit: Unit = Unit.NUMBER
    categories: list[Value] | None = None
    """Names for the positions 0, 1, 2 and so on. On the y axis they run from the top down."""
    span: tuple[Number, Number] = (None, None)
    """The axis's lower and upper ends, where they are fixed and the data should not set them."""


class Series(Record):
    """One line, or one set of points, bars or cells, in a chart.

    `low` and `high` bound the axis that is not categorical: a band along a line, whiskers on points and bars.

    A `marker` rings a point that matters, such as the deployed rule. A `guide` is a thin reference line; with no
    x it is level across the chart at its one y, and with no y upright at its one x. `cells` are one row of a
    heat map: x is the column, y the row and `shade` the value. A `faint` line is one of a crowd.
    """

    style: Literal["line", "dashed", "faint", "points", "bars", "marker", "guide", "cells"]
    """How the series is drawn."""
    label: Value | None = None
    x: Coordinates = ()
    y: Coordinates = ()
    low: Coordinates = ()
    """The lower end of each point's interval."""
    high: Coordinates = ()
    """The upper end of each point's interval."""
    start: Coordinates = ()
    """Where each bar begins, if not at 0."""
    shade: Coordinates = ()
    """The value of each cell of a heat map, which sets its colour."""
    model: str | None = None
    """The model in whose colour it is drawn."""
    sample: str | None = None
    """The sample in whose tone of grey it is drawn, where it names no model."""

    @model_validator(mode="after")
    def _is_aligned(self) -> Self:
        """Refuse a series whose lists of coordinates differ in length."""
        if len({len(values) for values in (self.x, self.y, self.low, self.high, self.start, self.shade) if values}) > 1:
            raise ValueError("a series needs as many of each coordinate as of the others")
        return self


class Chart(Record):
    """A chart as data, which each format draws in its own way."""

    kind: Literal["chart"] = "chart"
    title: Message
    x: Axis
    y: Axis
    series: list[Series]
    shade: Axis | None = None
    """The colour scale of a heat map; a span that starts below 0 makes it diverge."""
    note: Message | None = None
    width: Literal["full", "half"] = "full"
    """The share of the page that it takes. Neighbouring half-width charts stand side by side."""
    placement: Placement = "body"
    about: str | None = Field(default=None, exclude=True)
    """The challenger that it speaks of, on the sign-off page."""
    decisive: bool = Field(default=False, exclude=True)
    """Whether it is a candidate for the summary's one chart."""


Exhibit = Annotated[Text | Table | Chart, Field(discriminator="kind")]
"""A block that is printed: a text, a table or a chart."""
Block = Text | Table | Chart | Measure
"""Anything that a check yields: a text, a table, a chart or a measure."""


def lead(message: Message) -> Text:
    """The paragraph that opens a check with its result."""
    return Text(message=message, role="lead")


def caveat(message: Message) -> Text:
    """A paragraph that warns of what may mislead."""
    return Text(message=message, role="caveat")


def conclusion(message: Message, role: Literal["body", "caveat"] = "body") -> Text:
    """A sentence for the summary."""
    return Text(message=message, role=role, placement="summary")
