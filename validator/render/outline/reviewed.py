"""What people have written, in the words and parts that the dossier's sections take."""

from datetime import date

from validator.render.outline.composer import Composer
from validator.render.outline.markdown import commentary_parts, prose_lines
from validator.render.outline.parts import Facts, Form, Paragraph, Part, Span, Words
from validator.results import Finding, Message, Results, Value, count, say
from validator.results.review import (
    DECISION_WORDS,
    SEVERITY_WORDS,
    SIGNER_WORDS,
    STATUS_WORDS,
    Answer,
    Decision,
    Opinion,
)

Lines = list[tuple[Message, list[Words]]]
_WAIVERS = {
    "in_force": say("In force until {day}, approved by {approver}."),
    "expired": say("Expired on {day}, and no longer counts. It was approved by {approver}."),
    "outgrown": say("Approved by {approver} for an amber finding. The finding is now red, so it no longer counts."),
}


class Reviewed:
    def __init__(self, results: Results, composer: Composer) -> None:
        self._results = results
        self._compose = composer
        self._review = review = results.review
        self.fingerprint = results.fingerprint
        self.decision = review.decision_on(self.fingerprint) if review else None
        self.opinion = review.opinion if review else Opinion()
        self.answers = review.findings if review else {}
        self.own_findings = review.own_findings if review else {}
        self.comments = review.commentary if review else {}

    def status(self) -> Message:
        if not (self.decision and self.opinion.date):
            return say("Draft: no opinion has been given on these results.")
        return say(
            "Final. The opinion of {name}, dated {day}: {decision}.",
            name=self.opinion.by or "",
            day=self._compose.language.date(self.opinion.date),
            decision=DECISION_WORDS[self.decision],
        )

    def commentary(self, topic: str) -> list[Part]:
        if topic not in self.comments:
            return []
        return [self._compose.heading(say("Reviewer's commentary")), *commentary_parts(self.comments[topic])]

    def answer_to(self, finding: Finding) -> Answer:
        return self.answers.get(finding.id, Answer())

    def is_waived(self, answer: Answer, rating: str | None) -> bool:
        return bool(self._review and self._review.waiver_state(answer, rating) == "in_force")

    def progress(self, answer: Answer, rating: str | None) -> Message | None:
        """Where a finding stands, in a few words."""
        if answer.waiver and self.is_waived(answer, rating):
            return say("Waived until {day}", day=self._compose.language.date(answer.waiver.expires))
        return None if answer.status == "open" else STATUS_WORDS[answer.status]

    def tally(self) -> Message | None:
        """None until someone has answered a finding or raised one."""
        review, findings = self._review, self._results.main_findings
        answers = [(self.answer_to(one), one.rating) for one in findings]
        everything = [*answers, *((one, None) for one in self.own_findings.values())]
        if review is None or all(answer.is_blank for answer, _ in everything):
            return None
        unclosed = [(answer, rating) for answer, rating in everything if answer.status != "closed"]
        waived = sum(self.is_waived(answer, rating) for answer, rating in unclosed)
        return say(
            "Findings after the review, as of {day}: {open} open, {waived} waived and {closed} closed. "
            "Raised by the reviewer: {own}. An answer or a waiver changes no rating.",
            day=self._compose.language.date(review.as_of),
            open=count(len(unclosed) - waived),
            waived=count(waived),
            closed=count(len(everything) - len(unclosed)),
            own=count(len(self.own_findings)),
        )

    def answer_lines(self, answer: Answer, rating: str | None) -> Lines:
        if self._review is None or answer.is_blank:
            return []
        compose, day = self._compose, self._compose.language.date
        state: list[Value] = [STATUS_WORDS[answer.status]]
        if answer.severity and rating:
            state.append(SEVERITY_WORDS[answer.severity])
        if answer.owner:
            state.append(say("Owner: {name}", name=answer.owner))
        if answer.due:
            is_late = answer.status != "closed" and answer.due < self._review.as_of
            state.append((say("Overdue since {day}") if is_late else say("Due {day}")).given(day=day(answer.due)))
        lines: Lines = [(say("Response"), prose_lines(answer.response))] if answer.response else []
        lines.append((say("Status"), [(Span(" · ".join(map(compose.text, state))),)]))
        if waiver := answer.waiver:
            terms = _WAIVERS[self._review.waiver_state(answer, rating)]
            terms = terms.given(day=day(waiver.expires), approver=waiver.approver)
            lines.append((say("Waiver"), [(Span(compose.text(terms), "strong"),), *prose_lines(waiver.reason)]))
        return lines

    def opinion_parts(self) -> list[Part]:
        compose = self._compose
        signed = say("Each signature refers to the results with the fingerprint {fingerprint}.")
        signatures = Form(
            compose.text(say("Signatures")),
            signers=[compose.text(signer) for signer in SIGNER_WORDS.values()],
            fields=compose.signature_fields(),
            anchors=[f"signature-{role}" for role in SIGNER_WORDS],
        )
        day = self.opinion.date
        opinion = self._given(self.decision, day) if self.decision and day else self._awaited()
        return [*opinion, signatures, Paragraph(compose.filled(signed, fingerprint=(Span(self.fingerprint),)), "note")]

    def _given(self, decision: Decision, day: date) -> list[Part]:
        compose, opinion = self._compose, self.opinion
        author = say("The opinion of {name}, {day}.", name=opinion.by or "", day=compose.language.date(day))
        return [
            Paragraph(compose.words(DECISION_WORDS[decision]), "verdict"),
            Paragraph((Span(compose.text(author)),), "note"),
            *commentary_parts(opinion.text or ""),
            *self._conditions(),
        ]

    def _awaited(self) -> list[Part]:
        compose, opinion = self._compose, self.opinion
        opening = say(
            "The ratings in this dossier are proposals, made by rule. The opinion is the independent validator's to "
            "give, and the dossier is a draft until it has one."
        )
        parts: list[Part] = [Paragraph(compose.words(opening))]
        decisions = [compose.text(word) for word in DECISION_WORDS.values()]
        blank_conditions = Form(compose.text(say("Conditions of use")), lines=3)
        if opinion.decision:
            stale = say("The review file holds an opinion on other results. It does not apply, and is not shown.")
            parts.append(Paragraph(compose.words(stale), "alert"))
        elif opinion.text or opinion.conditions:
            parts += [Form(compose.text(say("Opinion, in draft")), decisions), *commentary_parts(opinion.text or "")]
            return [*parts, *(self._conditions() or [blank_conditions])]
        return [*parts, Form(compose.text(say("Opinion")), decisions, lines=3), blank_conditions]

    def _conditions(self) -> list[Part]:
        items = [
            Paragraph((Span(f"{number}. ", "strong"), *line) if position == 0 else line)
            for number, text in enumerate(self.opinion.conditions, 1)
            for position, line in enumerate(prose_lines(text))
        ]
        return [self._compose.heading(say("Conditions of use")), *items] if items else []

    def facts(self, lines: Lines) -> Facts:
        return Facts([(self._compose.text(name), words) for name, words in lines if words])
