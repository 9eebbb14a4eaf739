"""The keys that describe a model as a rating system."""

from collections.abc import Iterator

from validator.settings import Section
from validator.spec.values import Mention


class Grading(Section):
    """Part of `[models.NAME]`."""

    grade: str | None = None

    def grading_columns(self, place: str) -> Iterator[Mention]:
        if self.grade:
            yield Mention(f"{place}.grade", self.grade, "label")
