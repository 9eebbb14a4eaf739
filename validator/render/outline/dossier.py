"""Puts the dossier's sections in order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from string import ascii_uppercase

from validator.language import Language
from validator.locale import translated_page
from validator.render.outline.composer import SPACE, Composer, joined
from validator.render.outline.evidence import manifest_parts
from validator.render.outline.front import Front
from validator.render.outline.markdown import method_parts
from validator.render.outline.parts import Outline, Paragraph, Part, Section, Span, Words, plain
from validator.render.outline.references import (
    FIRST_CHAPTER,
    REGISTER_NUMBER,
    SCOPE_NUMBER,
    Place,
    chapter_title,
)
from validator.render.outline.register import Register
from validator.render.outline.reviewed import Reviewed
from validator.results import CheckResult, Exhibit, Message, Placement, Results, Text, say
from validator.results.provenance import Changes


def outline(results: Results, language: Language) -> Outline:
    composer = Composer(results, language)
    reviewed = Reviewed(results, composer)
    front = Front(results, composer, reviewed)
    return Outline(
        cover=front.cover(),
        fingerprint=reviewed.fingerprint,
        front=[front.summary(), *([front.sign_off(results.sign_off)] if results.sign_off else [])],
        contents_title=language.text(say("Contents")),
        body=list(_Body(results, composer, reviewed).sections()),
    )


class _Body:
    def __init__(self, results: Results, composer: Composer, reviewed: Reviewed) -> None:
        self._reviewed = reviewed
        self._results = results
        self._compose = composer
        self._refer = composer.references
        self._checks = {check.id: check for members in self._refer.members.values() for check in members}
        with_sheets = [check for check in self._checks.values() if _placed(check.blocks, "appendix")]
        self._sheets = {check.id: Place(f"A.{at}", f"sheets-{at}") for at, check in enumerate(with_sheets, 1)}

    def sections(self) -> Iterator[Section]:
        compose = self._compose
        scope = compose.parts(_placed(self._results.scope, "body", "appendix"))
        scope += [compose.legend(), *self._reviewed.commentary("scope")]
        yield Section("scope", compose.words(say("Scope")), scope, str(SCOPE_NUMBER))
        register = Register(self._results, compose, self._reviewed).parts()
        yield Section("findings", compose.words(say("Findings register")), register, str(REGISTER_NUMBER))
        for name, place in self._refer.chapters.items():
            checks = [self._check(check) for check in self._refer.members[name]]
            title, comments = compose.words(chapter_title(name)), self._reviewed.commentary(name)
            idle = all(one.role == "absent" for one in checks)
            if idle and len(checks) > 1 and all(one.parts == checks[0].parts for one in checks):
                # One reason holds for the whole chapter, so it is given once.
                comments, checks = [*comments, *checks[0].parts], [replace(one, parts=[]) for one in checks]
            yield Section(place.anchor, title, comments, place.number, "idle" if idle else "chapter", sections=checks)
        number = FIRST_CHAPTER + len(self._refer.chapters)
        if changes := self._results.changes:
            yield Section(
                "changes", compose.words(say("Since the previous dossier")), self._since(changes), str(number)
            )
            number += 1
        opinion = self._reviewed.opinion_parts()
        yield Section("opinion", compose.words(say("Opinion and signatures")), opinion, str(number), "opinion")
        for letter, (anchor, heading, parts, sections) in zip(ascii_uppercase, self._appendices(), strict=False):
            yield Section(anchor, compose.words(heading), parts, letter, "appendix", sections=sections)

    def _since(self, changes: Changes) -> list[Part]:
        compose = self._compose
        previous = say(
            "The previous dossier is that of {day}, with the fingerprint {start}.",
            day=compose.language.date(changes.previous_created),
            start=changes.previous[:16],
        )
        opening = compose.parts(changes.blocks[:1])
        return [*opening, Paragraph((Span(compose.text(previous)),)), *compose.parts(changes.blocks[1:])]

    def _check(self, check: CheckResult) -> Section:
        compose, place = self._compose, self._refer.checks[check.id]
        title, comments = compose.words(check.title), self._reviewed.commentary(check.id)
        if check.state != "ran":
            explanation = [compose.words(check.explanation)] if check.explanation else []
            if check.enabled_by:
                key = (Span(compose.text(check.enabled_by), "code"),)
                explanation.append(compose.filled(say("To run it, set {key} in the spec."), key=key))
            reason = Paragraph(joined(explanation, SPACE), "alert" if check.state == "failed" else "body")
            return Section(place.anchor, title, [reason, *comments], place.number, "absent", compose.badge(check.state))
        blocks = _placed(check.blocks, "body")
        blocks.sort(key=lambda block: not (isinstance(block, Text) and block.role == "lead"))
        opening = list(takewhile(lambda block: isinstance(block, Text) and block.role in ("lead", "caveat"), blocks))
        parts = [
            *self._with_doubt(compose.parts(opening), check),
            *self._pointers(check),
            *compose.parts(blocks[len(opening) :]),
            *comments,
        ]
        return Section(place.anchor, title, parts, place.number, "check", compose.badge(check.standing))

    def _with_doubt(self, opening: list[Part], check: CheckResult) -> list[Part]:
        """Says why the check is inconclusive, unless its lead has. A caveat that holds the reason is reused."""
        if check.explanation is None:
            return opening
        reason = self._compose.words(check.explanation)
        for part in opening:
            if isinstance(part, Paragraph) and plain(reason) in plain(part.words):
                if part.role == "lead":
                    return opening
                opening, reason = [one for one in opening if one is not part], part.words
                break
        why = (Span(self._compose.text(say("Why it is inconclusive.")), "strong"), *SPACE)
        return [*opening, Paragraph(why + reason if check.rating == "inconclusive" else reason, "caveat")]

    def _pointers(self, check: CheckResult) -> list[Part]:
        compose, refer = self._compose, self._refer
        pointers: list[Words] = []
        if links := [(refer.findings[one.id].link,) for one in self._results.findings if one.check == check.id]:
            pointers.append(compose.filled(say("Findings: {links}."), links=joined(links, (Span(", "),))))
        if sheets := self._sheets.get(check.id):
            link = refer.to(sheets.anchor, say("appendix {number}", number=sheets.number))
            pointers.append(compose.filled(say("More evidence: {link}."), link=link))
        appendix = compose.text(say("appendix {number}", number="B" if self._sheets else "A"))
        method = (Span(appendix, link=_method_anchor(refer.checks[check.id])),)
        pointers.append(compose.filled(say("Method: {link}."), link=method))
        return [Paragraph(joined(pointers, SPACE), "pointers")]

    def _appendices(self) -> Iterator[tuple[str, Message, list[Part], list[Section]]]:
        compose = self._compose
        sheets = []
        for check_id, place in self._sheets.items():
            check = self._checks[check_id]
            parts = compose.parts(_placed(check.blocks, "appendix"))
            sheets.append(Section(place.anchor, compose.words(check.title), parts, place.number, "sheets"))
        if sheets:
            yield "sheets", say("Detailed evidence"), [], sheets
        methods = [
            Section(
                _method_anchor(self._refer.checks[check.id]),
                compose.words(check.title),
                method_parts(translated_page(check.method, compose.language.code)),
                self._refer.checks[check.id].number,
                "method",
            )
            for check in self._checks.values()
            if check.state == "ran"
        ]
        if methods:
            yield "methods", say("Methods"), [], methods
        yield "limits", say("Ratings and limits"), compose.parts(_placed(self._results.limits, "body", "appendix")), []
        if references := _placed(self._results.cross_reference, "body", "appendix"):
            yield "cross-reference", say("Regulatory cross-reference"), compose.parts(references), []
        yield "manifest", say("Manifest"), manifest_parts(self._results, compose), []


def _placed(blocks: list[Exhibit], *placements: Placement) -> list[Exhibit]:
    return [block for block in blocks if block.placement in placements]


def _method_anchor(check: Place) -> str:
    return f"{check.anchor}-method"
