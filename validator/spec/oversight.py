"""The keys for supervisors: the model card, the frameworks to cross-refer to, and fairness."""

from collections.abc import Iterator

from pydantic import Field

from validator.settings import Section
from validator.spec.values import Columns, Mention


class Fairness(Section):
    attributes: Columns = Field(default_factory=list)


class Oversight(Section):
    """Part of the spec's top level."""

    fairness: Fairness = Fairness()

    def oversight_columns(self) -> Iterator[Mention]:
        yield from (Mention("fairness.attributes", column, "setting") for column in self.fairness.attributes)
