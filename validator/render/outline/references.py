"""The numbers and anchors of chapters, checks and findings, known before any of them is composed."""

from typing import NamedTuple

from validator.language import Language
from validator.render.outline.parts import Span, Words
from validator.results import Results, Value, say

SCOPE_NUMBER, REGISTER_NUMBER, FIRST_CHAPTER = 1, 2, 3
"""The section numbers of the scope, the findings register and the first chapter of checks."""


class Place(NamedTuple):
    """The printed number of a chapter, a check or a finding, and the anchor that links lead to."""

    number: str
    anchor: str

    @property
    def link(self) -> Span:
        """The printed number, as a link."""
        return Span(self.number, link=self.anchor)


class References:
    """The place of each chapter, check and finding in one dossier, and links to them."""

    def __init__(self, results: Results, language: Language) -> None:
        self._text = language.text
        self._titles = {check.id: check.title for check in results.checks}
        self.chapter_titles = {name: heading.title for name, heading in results.chapters.items()}
        commented = results.review.commentary if results.review else {}
        present = {
            check.chapter
            for check in results.checks
            if not results.chapters[check.chapter].optional
            or check.state != "not_run"
            or check.required
            or {check.chapter, check.id} & set(commented)
        }
        names = [name for name in results.chapters if name in present]
        self.members = {name: [check for check in results.checks if check.chapter == name] for name in names}
        self.chapters = {name: Place(str(at), f"chapter-{at}") for at, name in enumerate(names, FIRST_CHAPTER)}
        self.checks = {check.id: Place("", check.id) for check in results.checks} | {
            check.id: Place(f"{chapter.number}.{at}", f"check-{chapter.number}-{at}")
            for name, chapter in self.chapters.items()
            for at, check in enumerate(self.members[name], 1)
        }
        """The place of each check, with no number for one that has no section."""
        self.consequences = {
            main.id: [finding for finding in results.findings if finding.part_of == main.id]
            for main in results.main_findings
        }
        """For each main finding, those that have the same cause."""
        self.findings: dict[str, Place] = {}
        for at, (main, others) in enumerate(self.consequences.items(), 1):
            numbers = {main: str(at)} | {other.id: f"{at}.{place}" for place, other in enumerate(others, 1)}
            for finding, number in numbers.items():
                self.findings[finding] = Place(self._text(say("F{number}", number=number)), f"finding-{number}")
        self.own_findings = {
            name: Place(self._text(say("R{number}", number=str(at))), f"own-finding-{at}")
            for at, name in enumerate(results.review.own_findings if results.review else (), 1)
        }

    def has_section(self, check_id: str) -> bool:
        return check_id in self.checks and bool(self.checks[check_id].number)

    def to_check(self, check_id: str) -> Span:
        """A check's number and title as a link to its section, or its bare id if it has no section."""
        if not self.has_section(check_id):
            return Span(check_id, "quiet")
        number, anchor = self.checks[check_id]
        return Span(self._text(say("{number} {title}", number=number, title=self._titles[check_id])), link=anchor)

    def to(self, anchor: str, name: Value) -> Words:
        """A link to an anchor, with its page number."""
        return self.with_page(Span(self._text(name), link=anchor))

    def with_page(self, link: Span) -> Words:
        """The link followed by its page number. Use sparingly: a page that quotes one is typeset twice."""
        return link, Span(self._text(say(", page\N{NO-BREAK SPACE}")), "page", link.link)
