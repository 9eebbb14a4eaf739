"""The findings register: the checks' findings with their answers, the reviewer's own, and answers left over."""

from validator.render.outline.composer import SPACE, join_words
from validator.render.outline.markdown import commentary_parts, prose_lines
from validator.render.outline.parts import FindingEntry, Paragraph, Part, Span, Words
from validator.render.outline.reviewed import DossierComposer, FactRows
from validator.results import RATING_WORDS, Finding, count, say
from validator.results.review import Gravity, OwnFinding

_HISTORY_WORDS = {
    "new": say("New since the previous dossier."),
    "still_open": say("Also raised in the previous dossier."),
}
"""The sentence that says whether the previous dossier raised a finding too."""


def register_parts(compose: DossierComposer) -> list[Part]:
    """A count of the findings, an entry for each, then what the review says of no finding."""
    main = compose.results.main_findings
    red = sum(finding.rating == "red" for finding in main)
    listed = say("The findings are listed gravest first: {red} red and {amber} amber.")
    listed = listed.given(red=count(red), amber=count(len(main) - red))
    opening = [listed if main else say("The checks that ran raised no findings.")]
    if len(main) < len(compose.results.findings):
        opening.append(say("Those that share a cause are counted once, and numbered under it."))
    if tally := compose.tally():
        opening.append(tally)
    parts: list[Part] = [Paragraph(join_words(map(compose.span, opening), SPACE))]
    for finding in main:
        parts += [_entry(compose, related) for related in [finding, *compose.references.consequences[finding.id]]]
    if compose.own_findings:
        parts.append(compose.heading(say("Raised by the reviewer")))
        parts += [_reviewers_entry(compose, name, finding) for name, finding in compose.own_findings.items()]
    return [*parts, *_unmatched_entries(compose)]


def _entry(compose: DossierComposer, finding: Finding) -> FindingEntry:
    """A check's finding as an entry of the register, with the review's answer to it."""
    place = compose.references.findings[finding.id]
    severe = say("{rating}, severe", rating=RATING_WORDS[finding.rating])
    badge = compose.badge(finding.rating, severe if finding.severe else None)
    answer, gravity = compose.answer_to(finding), compose.gravities[finding.id]
    history = compose.results.changes.findings.get(finding.id) if compose.results.changes else None
    lines: FactRows = [
        (say("Observation"), list(map(compose.words, finding.observations))),
        (say("Criterion"), [compose.words(finding.criterion)]),
        (say("Action"), [compose.words(finding.action)]),
        (say("Evidence"), [_evidence(compose, finding.check, finding.id)]),
        (say("History"), [compose.words(_HISTORY_WORDS[history])] if history else []),
        *compose.answer_facts(answer, gravity),
    ]
    title = compose.words(finding.title)
    if finding.model and len(compose.results.models) > 1:
        title += (Span(f" · {compose.text(finding.model)}", "quiet"),)
    if compose.is_waived(answer, gravity):
        title += (Span(f" · {compose.text(say('waived'))}", "quiet"),)
    return FindingEntry(place.anchor, place.number, title, badge, compose.facts(lines), is_main=finding.part_of is None)


def _reviewers_entry(compose: DossierComposer, name: str, finding: OwnFinding) -> FindingEntry:
    """A finding that the reviewer raised, as an entry of the register."""
    place = compose.references.own_findings[name]
    lines: FactRows = [
        (say("Observation"), prose_lines(finding.observation)),
        (say("Criterion"), prose_lines(finding.criterion or "")),
        (say("Action"), prose_lines(finding.action or "")),
        (say("Evidence"), [_evidence(compose, finding.evidence, name)]),
        *compose.answer_facts(finding, None),
    ]
    badge, facts = compose.severity_badge(finding.severity), compose.facts(lines)
    return FindingEntry(place.anchor, place.number, compose.words(finding.title), badge, facts, is_main=True)


def _evidence(compose: DossierComposer, source: str | None, finding_id: str) -> Words:
    """Where a finding's evidence is, and the finding's id."""
    refer = compose.references
    named = compose.span(say("Finding id: {id}", id=finding_id), "quiet")
    if source is None:
        return named
    check = refer.with_page(refer.to_check(source)) if refer.has_section(source) else compose.words(source)
    return compose.fill_in(say("{check}. {id}"), check=check, id=named)


def _unmatched_entries(compose: DossierComposer) -> list[Part]:
    """The review's answers and comments on findings or sections that these results lack."""
    parts: list[Part] = []
    for name, answer in compose.answers.items():
        if name not in compose.references.findings and not answer.is_blank:
            parts.append(Paragraph(compose.span(name, "strong")))
            parts.append(compose.facts(compose.answer_facts(answer, Gravity(answer.rating or "amber"))))
    for topic, text in compose.comments.items():
        if topic not in compose.results.topics:
            parts += [Paragraph(compose.span(topic, "strong")), *commentary_parts(text)]
    why = say("These entries of the review refer to a finding or a section that these results do not have.")
    return [compose.heading(say("Entries with no finding")), compose.paragraph(why), *parts] if parts else []
