"""Puts the dossier's sections in order."""

from collections.abc import Iterator
from itertools import takewhile
from string import ascii_uppercase

from validator.language import Language
from validator.render.outline.composer import SPACE, Composer, joined
from validator.render.outline.front import Front, signature_fields
from validator.render.outline.methods import method_parts
from validator.render.outline.parts import Entry, Facts, Form, Outline, Paragraph, Part, Section, Span, Words
from validator.render.outline.references import (
    FIRST_CHAPTER,
    REGISTER_NUMBER,
    SCOPE_NUMBER,
    Place,
    chapter_title,
)
from validator.results import RATING_WORDS, CheckResult, Exhibit, Finding, Message, Placement, Results, Text, count, say

_DECISIONS = (say("Approve"), say("Approve with conditions"), say("Reject"), say("Insufficient evidence"))
_SIGNERS = (say("Model developer"), say("Independent validator"), say("Head of risk"))


def outline(results: Results, language: Language) -> Outline:
    composer = Composer(results, language)
    front = Front(results, composer)
    fingerprint = results.fingerprint
    return Outline(
        cover=front.cover(fingerprint),
        fingerprint=fingerprint,
        front=[front.summary(), *([front.sign_off(results.sign_off)] if results.sign_off else [])],
        contents_title=language.text(say("Contents")),
        body=list(_Body(results, composer).sections(fingerprint)),
    )


class _Body:
    def __init__(self, results: Results, composer: Composer) -> None:
        self._results = results
        self._compose = composer
        self._refer = composer.references
        self._checks = {check.id: check for members in self._refer.members.values() for check in members}
        with_sheets = [check for check in self._checks.values() if _placed(check.blocks, "appendix")]
        self._sheets = {check.id: Place(f"A.{at}", f"sheets-{at}") for at, check in enumerate(with_sheets, 1)}

    def sections(self, fingerprint: str) -> Iterator[Section]:
        compose = self._compose
        scope = compose.parts(_placed(self._results.scope, "body", "appendix"))
        scope.append(compose.legend())
        yield Section("scope", compose.words(say("Scope")), scope, str(SCOPE_NUMBER))
        yield Section("findings", compose.words(say("Findings register")), self._register(), str(REGISTER_NUMBER))
        for name, place in self._refer.chapters.items():
            checks = [self._check(check) for check in self._refer.members[name]]
            yield Section(place.anchor, compose.words(chapter_title(name)), number=place.number, sections=checks)
        yield self._opinion(FIRST_CHAPTER + len(self._refer.chapters), fingerprint)
        for letter, (anchor, title, parts, sections) in zip(ascii_uppercase, self._appendices(), strict=False):
            yield Section(anchor, compose.words(title), parts, letter, "appendix", sections=sections)

    def _register(self) -> list[Part]:
        main, compose = self._results.main_findings, self._compose
        if not main:
            return [Paragraph(compose.words(say("The checks that ran raised no findings.")))]
        red = sum(finding.rating == "red" for finding in main)
        opening = [
            say(
                "The findings are listed gravest first: {red} red and {amber} amber.",
                red=count(red),
                amber=count(len(main) - red),
            )
        ]
        if len(main) < len(self._results.findings):
            opening.append(say("Those that share a cause are counted once, and numbered under it."))
        entries = [self._entry(one) for finding in main for one in [finding, *self._refer.consequences[finding.id]]]
        return [Paragraph(joined(map(compose.words, opening), SPACE)), *entries]

    def _entry(self, finding: Finding) -> Entry:
        compose, place = self._compose, self._refer.findings[finding.id]
        badge = compose.badge(finding.rating)
        if finding.severe:
            badge = badge._replace(word=compose.text(say("{rating}, severe", rating=RATING_WORDS[finding.rating])))
        evidence = compose.filled(
            say("{check}. {id}"),
            check=self._refer.with_page(self._refer.to_check(finding.check)),
            id=(Span(compose.text(say("Finding id: {id}", id=finding.id)), "quiet"),),
        )
        rows = [
            (say("Observation"), [compose.words(one) for one in finding.observations]),
            (say("Criterion"), [compose.words(finding.criterion)]),
            (say("Action"), [compose.words(finding.action)]),
            (say("Evidence"), [evidence]),
        ]
        facts = Facts([(compose.text(name), lines) for name, lines in rows])
        title = compose.words(finding.title)
        if finding.model and len(self._results.models) > 1:
            title += (Span(f" · {compose.text(finding.model)}", "quiet"),)
        return Entry(place.anchor, place.number, title, badge, facts, is_main=finding.part_of is None)

    def _check(self, check: CheckResult) -> Section:
        compose, place = self._compose, self._refer.checks[check.id]
        title = compose.words(check.title)
        explanation = [compose.words(check.explanation)] if check.explanation else []
        if check.state != "ran":
            if check.enabled_by:
                key = (Span(compose.text(check.enabled_by), "code"),)
                explanation.append(compose.filled(say("To run it, set {key} in the spec."), key=key))
            reason = Paragraph(joined(explanation, SPACE), "alert" if check.state == "failed" else "body")
            return Section(place.anchor, title, [reason], place.number, "absent", compose.badge(check.state))
        blocks = _placed(check.blocks, "body")
        blocks.sort(key=lambda block: not (isinstance(block, Text) and block.role == "lead"))
        opening = list(takewhile(lambda block: isinstance(block, Text) and block.role in ("lead", "caveat"), blocks))
        doubt = (
            (Span(compose.text(say("Why it is inconclusive.")), "strong"), *SPACE)
            if check.rating == "inconclusive"
            else ()
        )
        parts = [
            *compose.parts(opening),
            *(Paragraph(doubt + words, "caveat") for words in explanation),
            *self._pointers(check),
            *compose.parts(blocks[len(opening) :]),
        ]
        return Section(place.anchor, title, parts, place.number, "check", compose.badge(check.rating or "unrated"))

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

    def _opinion(self, number: int, fingerprint: str) -> Section:
        compose = self._compose
        opening = say(
            "The ratings in this dossier are proposals, made by rule. The opinion is the independent validator's to "
            "give, and the dossier is a draft until it has one."
        )
        signed = say("Each signature refers to the results with the fingerprint {fingerprint}.")
        parts: list[Part] = [
            Paragraph(compose.words(opening)),
            Form(compose.text(say("Opinion")), [compose.text(decision) for decision in _DECISIONS], lines=3),
            Form(compose.text(say("Conditions of use")), lines=3),
            Form(
                compose.text(say("Signatures")),
                signers=[compose.text(signer) for signer in _SIGNERS],
                fields=signature_fields(compose),
            ),
            Paragraph(compose.filled(signed, fingerprint=(Span(fingerprint),)), "note"),
        ]
        return Section("opinion", compose.words(say("Opinion and signatures")), parts, str(number), "opinion")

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
                _method_anchor(place), compose.words(check.title), method_parts(check.method), place.number, "method"
            )
            for check_id, place in self._refer.checks.items()
            if (check := self._checks[check_id]).state == "ran"
        ]
        if methods:
            yield "methods", say("Methods"), [], methods
        yield "limits", say("Ratings and limits"), compose.parts(_placed(self._results.limits, "body", "appendix")), []
        if references := _placed(self._results.cross_reference, "body", "appendix"):
            yield "cross-reference", say("Regulatory cross-reference"), compose.parts(references), []
        yield "manifest", say("Manifest"), compose.parts([self._results.manifest]), []


def _placed(blocks: list[Exhibit], *placements: Placement) -> list[Exhibit]:
    return [block for block in blocks if block.placement in placements]


def _method_anchor(check: Place) -> str:
    return f"{check.anchor}-method"
