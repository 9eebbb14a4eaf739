"""Puts the dossier's sections in order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from string import ascii_uppercase

from validator.locale import translated_page
from validator.render.outline.composer import SPACE, join_words
from validator.render.outline.evidence import manifest_parts
from validator.render.outline.front import cover_page, sign_off_section, summary_section
from validator.render.outline.markdown import method_parts
from validator.render.outline.parts import DossierSection, Outline, Paragraph, Part, Span, plain_text
from validator.render.outline.references import FIRST_CHAPTER, REGISTER_NUMBER, SCOPE_NUMBER, Place
from validator.render.outline.register import register_parts
from validator.render.outline.reviewed import DossierComposer
from validator.results import CheckResult, Exhibit, Placement, Text, say
from validator.results.provenance import Changes

_EvidencePlaces = dict[str, Place]
"""By check, where its detailed evidence stands in the first appendix, if it has any."""


def outline(compose: DossierComposer) -> Outline:
    """Word and number the whole dossier. The composer must not have numbered anything yet."""
    cover, sign_off = cover_page(compose), compose.results.sign_off
    fingerprint = say("Fingerprint {start}", start=compose.fingerprint[:16])
    return Outline(
        cover=cover,
        fingerprint=compose.fingerprint,
        front=[summary_section(compose), *([sign_off_section(compose, sign_off)] if sign_off else [])],
        contents_title=compose.text(say("Contents")),
        body=list(_body_sections(compose)),
        footer=" · ".join([*cover.labels, cover.date, compose.text(fingerprint)]),
    )


def _body_sections(compose: DossierComposer) -> Iterator[DossierSection]:
    """The scope, the register, the chapters, the changes, the opinion and the appendices."""
    results, refer = compose.results, compose.references
    detailed = enumerate((check for check in compose.checks if _printed_blocks(check.blocks, "appendix")), 1)
    sheets = {check.id: Place(f"A.{number}", f"sheets-{number}") for number, check in detailed}
    scope = compose.parts(_printed_blocks(results.scope))
    scope += [compose.rating_key(), *compose.commentary("scope")]
    yield DossierSection("scope", compose.words(say("Scope")), scope, str(SCOPE_NUMBER))
    register = register_parts(compose)
    yield DossierSection("findings", compose.words(say("Findings register")), register, str(REGISTER_NUMBER))
    for name, place in refer.chapters.items():
        checks = [_check_section(compose, check, sheets) for check in refer.members[name]]
        title, comments = compose.words(compose.references.chapter_titles[name]), compose.commentary(name)
        idle = all(check.role == "absent" for check in checks)
        if idle and len(checks) > 1 and all(check.parts == checks[0].parts for check in checks):
            # One reason holds for the whole chapter, so it is given once.
            comments, checks = [*comments, *checks[0].parts], [replace(check, parts=[]) for check in checks]
        section = DossierSection(place.anchor, title, comments, place.number, sections=checks)
        yield replace(section, role="idle") if idle else section
    number = FIRST_CHAPTER + len(refer.chapters)
    if changes := results.changes:
        title = compose.words(say("Since the previous dossier"))
        yield DossierSection("changes", title, _changes(compose, changes), str(number))
        number += 1
    opinion = compose.opinion_parts()
    yield DossierSection("opinion", compose.words(say("Opinion and signatures")), opinion, str(number), "opinion")
    for letter, appendix in zip(ascii_uppercase, _appendices(compose, sheets), strict=False):
        yield replace(appendix, number=letter, role="appendix")


def _changes(compose: DossierComposer, changes: Changes) -> list[Part]:
    """What has changed since the previous dossier."""
    previous = say(
        "The previous dossier is that of {day}, with the fingerprint {start}.",
        day=compose.language.date(changes.previous_created),
        start=changes.previous[:16],
    )
    opening = compose.parts(changes.blocks[:1])
    return [*opening, Paragraph(compose.span(previous)), *compose.parts(changes.blocks[1:])]


def _check_section(compose: DossierComposer, check: CheckResult, sheets: _EvidencePlaces) -> DossierSection:
    """A check's lead, links and exhibits, or else why it gave no result."""
    place = compose.references.checks[check.id]
    title, comments = compose.words(check.title), compose.commentary(check.id)
    if check.state != "ran":
        explanation = [compose.words(check.explanation)] if check.explanation else []
        if check.enabled_by:
            key = compose.span(check.enabled_by, "code")
            explanation.append(compose.fill_in(say("To run it, set {key} in the spec."), key=key))
        reason = Paragraph(join_words(explanation, SPACE), "alert" if check.state == "failed" else "body")
        parts = [reason, *comments]
        return DossierSection(place.anchor, title, parts, place.number, "absent", compose.badge(check.state))
    blocks = _printed_blocks(check.blocks, "body")
    blocks.sort(key=lambda block: not (isinstance(block, Text) and block.role == "lead"))
    opening = list(takewhile(lambda block: isinstance(block, Text) and block.role in ("lead", "caveat"), blocks))
    parts = [*_with_explanation(compose, compose.parts(opening), check), _pointers(compose, check, sheets)]
    parts += [*compose.parts(blocks[len(opening) :]), *comments]
    return DossierSection(place.anchor, title, parts, place.number, "check", compose.badge(check.standing))


def _with_explanation(compose: DossierComposer, opening: list[Part], check: CheckResult) -> list[Part]:
    """The opening and why the check is inconclusive, unless its lead says so. A caveat that does is reused."""
    if check.explanation is None:
        return opening
    reason = compose.words(check.explanation)
    for part in opening:
        if isinstance(part, Paragraph) and plain_text(reason) in plain_text(part.words):
            if part.role == "lead":
                return opening
            opening, reason = [other for other in opening if other is not part], part.words
            break
    why = compose.span(say("Why it is inconclusive."), "strong") + SPACE
    return [*opening, Paragraph(why + reason if check.rating == "inconclusive" else reason, "caveat")]


def _pointers(compose: DossierComposer, check: CheckResult, sheets: _EvidencePlaces) -> Paragraph:
    """The line of links from a check to its findings, further evidence and method."""
    refer = compose.references
    pointers = []
    if links := compose.finding_links(finding for finding in compose.results.findings if finding.check == check.id):
        pointers.append(compose.fill_in(say("Findings: {links}."), links=links))
    if place := sheets.get(check.id):
        link = refer.to(place.anchor, say("appendix {number}", number=place.number))
        pointers.append(compose.fill_in(say("More evidence: {link}."), link=link))
    appendix = compose.text(say("appendix {number}", number="B" if sheets else "A"))
    method = (Span(appendix, link=_method_anchor(refer.checks[check.id])),)
    pointers.append(compose.fill_in(say("Method: {link}."), link=method))
    return Paragraph(join_words(pointers, SPACE), "pointers")


def _appendices(compose: DossierComposer, sheets: _EvidencePlaces) -> Iterator[DossierSection]:
    """Each appendix that has anything in it, not yet lettered."""
    evidence, methods = [], []
    for check in compose.checks:
        title, place = compose.words(check.title), compose.references.checks[check.id]
        if appendix := sheets.get(check.id):
            parts = compose.parts(_printed_blocks(check.blocks, "appendix"))
            evidence.append(DossierSection(appendix.anchor, title, parts, appendix.number, "sheets"))
        if check.state == "ran":
            parts = method_parts(translated_page(check.method, compose.language.code))
            methods.append(DossierSection(_method_anchor(place), title, parts, place.number, "method"))
    if evidence:
        yield DossierSection("sheets", compose.words(say("Detailed evidence")), sections=evidence)
    if methods:
        yield DossierSection("methods", compose.words(say("Methods")), sections=methods)
    limits = compose.parts(_printed_blocks(compose.results.limits))
    yield DossierSection("limits", compose.words(say("Ratings and limits")), limits)
    if clauses := compose.parts(_printed_blocks(compose.results.cross_reference)):
        yield DossierSection("cross-reference", compose.words(say("Regulatory cross-reference")), clauses)
    yield DossierSection("manifest", compose.words(say("Manifest")), manifest_parts(compose.results, compose))


def _printed_blocks(blocks: list[Exhibit], placement: Placement | None = None) -> list[Exhibit]:
    """The blocks that are printed in one place, or else all that are printed anywhere."""
    return [block for block in blocks if block.placement in ([placement] if placement else ["body", "appendix"])]


def _method_anchor(check: Place) -> str:
    """The link target of a check's method page in the appendix."""
    return f"{check.anchor}-method"
