"""The numbers and anchors of chapters, checks and findings, known before any of them is composed."""

from typing import NamedTuple

from validator.render.outline.composer import Composer
from validator.render.outline.parts import Span, Words
from validator.results import CHAPTERS, CheckResult, Results, Value, say

SCOPE_NUMBER, REGISTER_NUMBER, FIRST_CHAPTER = 1, 2, 3


class Place(NamedTuple):
    number: str
    anchor: str

    @property
    def link(self) -> Span:
        return Span(self.number, link=self.anchor)


class References:
    def __init__(self, results: Results, composer: Composer) -> None:
        self._composer = composer
        present = {check.chapter for check in results.checks}
        names = [name for name in CHAPTERS if name in present] + sorted(present - set(CHAPTERS))
        self.members = {name: [check for check in results.checks if check.chapter == name] for name in names}
        self.chapters = {name: Place(str(at), f"chapter-{at}") for at, name in enumerate(names, FIRST_CHAPTER)}
        self.checks = {
            check.id: Place(f"{chapter.number}.{at}", f"check-{chapter.number}-{at}")
            for name, chapter in self.chapters.items()
            for at, check in enumerate(self.members[name], 1)
        }
        self.findings = {
            finding.id: Place(composer.text(say("F{number}", number=str(at))), f"finding-{at}")
            for at, finding in enumerate(results.findings, 1)
        }

    def to_check(self, check: CheckResult) -> Words:
        place = self.checks[check.id]
        return self.to(place.anchor, say("{number} {title}", number=place.number, title=check.title))

    def to(self, anchor: str, name: Value) -> Words:
        """A link that also gives the page, where there are pages."""
        text = self._composer.text
        return Span(text(name), link=anchor), Span(text(say(", page\N{NO-BREAK SPACE}")), "page", anchor)


def chapter_title(name: str) -> Value:
    return CHAPTERS.get(name, name)
