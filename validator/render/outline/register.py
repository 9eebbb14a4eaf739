"""The findings register: the checks' findings with their answers, the reviewer's own, and answers left over."""

from validator.render.outline.composer import SPACE, Composer, joined
from validator.render.outline.markdown import commentary_parts, prose_lines
from validator.render.outline.parts import Entry, Paragraph, Part, Span, Words
from validator.render.outline.reviewed import Lines, Reviewed
from validator.results import RATING_WORDS, Finding, Results, count, say
from validator.results.review import OwnFinding

_HISTORY = {
    "new": say("New since the previous dossier."),
    "still_open": say("Also raised in the previous dossier."),
}


class Register:
    def __init__(self, results: Results, composer: Composer, reviewed: Reviewed) -> None:
        self._results = results
        self._compose = composer
        self._refer = composer.references
        self._reviewed = reviewed

    def parts(self) -> list[Part]:
        main, compose, reviewed = self._results.main_findings, self._compose, self._reviewed
        red = sum(finding.rating == "red" for finding in main)
        listed = say("The findings are listed gravest first: {red} red and {amber} amber.")
        listed = listed.given(red=count(red), amber=count(len(main) - red))
        opening = [listed if main else say("The checks that ran raised no findings.")]
        if len(main) < len(self._results.findings):
            opening.append(say("Those that share a cause are counted once, and numbered under it."))
        if tally := reviewed.tally():
            opening.append(tally)
        parts: list[Part] = [Paragraph(joined(((Span(compose.text(one)),) for one in opening), SPACE))]
        parts += [self._entry(one) for finding in main for one in [finding, *self._refer.consequences[finding.id]]]
        if reviewed.own_findings:
            parts.append(compose.heading(say("Raised by the reviewer")))
            parts += [self._own_entry(name, finding) for name, finding in reviewed.own_findings.items()]
        return [*parts, *self._left_over()]

    def _entry(self, finding: Finding) -> Entry:
        compose, place, reviewed = self._compose, self._refer.findings[finding.id], self._reviewed
        badge = compose.badge(finding.rating)
        if finding.severe:
            badge = badge._replace(word=compose.text(say("{rating}, severe", rating=RATING_WORDS[finding.rating])))
        fate = self._results.changes.findings.get(finding.id) if self._results.changes else None
        lines: Lines = [
            (say("Observation"), [compose.words(one) for one in finding.observations]),
            (say("Criterion"), [compose.words(finding.criterion)]),
            (say("Action"), [compose.words(finding.action)]),
            (say("Evidence"), [self._evidence(finding.check, finding.id)]),
            (say("History"), [compose.words(_HISTORY[fate])] if fate else []),
            *reviewed.answer_lines(reviewed.answer_to(finding), finding.rating),
        ]
        title = compose.words(finding.title)
        if finding.model and len(self._results.models) > 1:
            title += (Span(f" · {compose.text(finding.model)}", "quiet"),)
        if reviewed.is_waived(reviewed.answer_to(finding), finding.rating):
            title += (Span(f" · {compose.text(say('waived'))}", "quiet"),)
        return Entry(place.anchor, place.number, title, badge, reviewed.facts(lines), is_main=finding.part_of is None)

    def _own_entry(self, name: str, finding: OwnFinding) -> Entry:
        compose, place = self._compose, self._refer.own_findings[name]
        lines: Lines = [
            (say("Observation"), prose_lines(finding.observation)),
            (say("Criterion"), prose_lines(finding.criterion or "")),
            (say("Action"), prose_lines(finding.action or "")),
            (say("Evidence"), [self._evidence(finding.evidence, name)]),
            *self._reviewed.answer_lines(finding, None),
        ]
        badge, facts = compose.severity(finding.severity), self._reviewed.facts(lines)
        return Entry(place.anchor, place.number, compose.words(finding.title), badge, facts, is_main=True)

    def _evidence(self, source: str | None, finding_id: str) -> Words:
        compose, refer = self._compose, self._refer
        named = (Span(compose.text(say("Finding id: {id}", id=finding_id)), "quiet"),)
        if source is None:
            return named
        check = refer.with_page(refer.to_check(source)) if refer.has_section(source) else compose.words(source)
        return compose.filled(say("{check}. {id}"), check=check, id=named)

    def _left_over(self) -> list[Part]:
        compose, reviewed = self._compose, self._reviewed
        parts: list[Part] = []
        for name, answer in reviewed.answers.items():
            if name not in self._refer.findings and not answer.is_blank:
                parts.append(Paragraph((Span(compose.text(name), "strong"),)))
                parts.append(reviewed.facts(reviewed.answer_lines(answer, answer.rating or "amber")))
        for topic, text in reviewed.comments.items():
            if topic not in self._results.topics:
                parts += [Paragraph((Span(compose.text(topic), "strong"),)), *commentary_parts(text)]
        why = say("These entries of the review refer to a finding or a section that these results do not have.")
        return [compose.heading(say("Entries with no finding")), Paragraph(compose.words(why)), *parts] if parts else []
