"""What people have written, in the words and parts that the dossier's sections take."""

from validator.render.outline.composer import Composer
from validator.render.outline.markdown import commentary_parts, prose_lines
from validator.render.outline.parts import BlankForm, Facts, Paragraph, Part, Span, Words
from validator.results import Finding, Message, Results, Value, count, say
from validator.results.review import (
    DECISION_WORDS,
    SEVERITY_WORDS,
    SIGNER_WORDS,
    STATUS_WORDS,
    Answer,
    Gravity,
    Opinion,
)

FactRows = list[tuple[Message, list[Words]]]
"""Names, each with its lines of text, before they are worded as `Facts`."""
_WAIVER_WORDS = {
    "in_force": say("In force until {day}, approved by {approver}."),
    "expired": say("Expired on {day}, and no longer counts. It was approved by {approver}."),
    "outgrown": say("Approved by {approver} for an amber finding. The finding is now red, so it no longer counts."),
    "doubled": say(
        "Approved by {approver}. The finding is now over twice as far past its limit, so it no longer counts."
    ),
}
"""The sentence on a finding's waiver, by whether it still counts."""


class DossierComposer(Composer):
    """A composer that also words the review: answers, commentary and the opinion. With no review, all are blank."""

    def __init__(self, results: Results, language_code: str) -> None:
        super().__init__(results, language_code)
        self._review = review = results.review
        self.fingerprint = results.fingerprint
        self.decision = review.decision_on(self.fingerprint) if review else None
        self.opinion = review.opinion if review else Opinion()
        self.answers = review.findings if review else {}
        self.own_findings = review.own_findings if review else {}
        self.comments = review.commentary if review else {}
        self.gravities = results.gravities()
        self._is_stale = bool(review and not review.is_of(self.fingerprint))

    def status(self) -> Message:
        """Whether the dossier is a draft or final, for the cover."""
        if not (self.decision and self.opinion.date):
            return say("Draft: no opinion has been given on these results.")
        return say(
            "Final. The opinion of {name}, dated {day}: {decision}.",
            name=self.opinion.by or "",
            day=self.language.date(self.opinion.date),
            decision=DECISION_WORDS[self.decision],
        )

    def commentary(self, topic: str) -> list[Part]:
        """The reviewer's commentary on a section, under its heading. One on other results is marked, or withheld."""
        if topic not in self.comments:
            return []
        heading, text = self.heading(say("Reviewer's commentary")), commentary_parts(self.comments[topic])
        if not self._is_stale:
            return [heading, *text]
        if self.opinion.decision:
            return [
                heading,
                self.paragraph(say("It belongs to an opinion on other results, and is not shown."), "alert"),
            ]
        stale = say("It was written for other results, and may not hold for these.")
        return [heading, self.paragraph(stale, "alert"), *text]

    def answer_to(self, finding: Finding) -> Answer:
        """The review's answer to a finding, which may be blank. One that was closed on other results is open again."""
        answer = self.answers.get(finding.id, Answer())
        return answer.model_copy(update={"status": "open"}) if self._is_stale and answer.status == "closed" else answer

    def is_waived(self, answer: Answer, gravity: Gravity | None) -> bool:
        """Whether the answer holds a waiver that is in force for a finding as grave as this."""
        return bool(self._review and self._review.waiver_state(answer, gravity) == "in_force")

    def progress(self, answer: Answer, gravity: Gravity | None) -> Message | None:
        """Where a finding stands, in a few words."""
        if answer.waiver and self.is_waived(answer, gravity):
            return say("Waived until {day}", day=self.language.date(answer.waiver.expires))
        return None if answer.status == "open" else STATUS_WORDS[answer.status]

    def tally(self) -> Message | None:
        """A count of open, waived and closed findings; None until someone has answered or raised one."""
        answers = [(self.answer_to(finding), self.gravities[finding.id]) for finding in self.results.main_findings]
        everything = [*answers, *((finding, None) for finding in self.own_findings.values())]
        if self._review is None or all(answer.is_blank for answer, _ in everything):
            return None
        unclosed = [(answer, gravity) for answer, gravity in everything if answer.status != "closed"]
        waived = sum(self.is_waived(answer, gravity) for answer, gravity in unclosed)
        return say(
            "Findings after the review, as of {day}: {open} open, {waived} waived and {closed} closed. "
            "Raised by the reviewer: {own}. An answer or a waiver changes no rating.",
            day=self.language.date(self._review.as_of),
            open=count(len(unclosed) - waived),
            waived=count(waived),
            closed=count(len(everything) - len(unclosed)),
            own=count(len(self.own_findings)),
        )

    def answer_facts(self, answer: Answer, gravity: Gravity | None) -> FactRows:
        """The response, status and waiver of an answer, for a finding's entry."""
        if self._review is None or answer.is_blank:
            return []
        day = self.language.date
        state: list[Value] = [STATUS_WORDS[answer.status]]
        if answer.severity and gravity:
            state.append(SEVERITY_WORDS[answer.severity])
        if answer.owner:
            state.append(say("Owner: {name}", name=answer.owner))
        if answer.due:
            is_late = answer.status != "closed" and answer.due < self._review.as_of
            state.append((say("Overdue since {day}") if is_late else say("Due {day}")).given(day=day(answer.due)))
        stale = say("This answer was written for other results, and may not hold for these.")
        lines: FactRows = [
            (say("Response"), [self.span(stale, "strong")] * self._is_stale + prose_lines(answer.response or "")),
            (say("Status"), [self.span(" · ".join(self.texts(*state)))]),
        ]
        if waiver := answer.waiver:
            terms = _WAIVER_WORDS[self._review.waiver_state(answer, gravity)]
            terms = terms.given(day=day(waiver.expires), approver=waiver.approver)
            lines.append((say("Waiver"), [self.span(terms, "strong"), *prose_lines(waiver.reason)]))
        return lines

    def opinion_parts(self) -> list[Part]:
        """The opinion, or a form for it, and then the lines to sign on."""
        signed = say("Each signature refers to the results with the fingerprint {fingerprint}.")
        signatures = BlankForm(
            self.text(say("Signatures")),
            signers=self.texts(*SIGNER_WORDS.values()),
            fields=self.signature_fields(),
            anchors=[f"signature-{role}" for role in SIGNER_WORDS],
        )
        opinion = self._given_opinion() or self._blank_opinion()
        return [*opinion, signatures, Paragraph(self.fill_in(signed, fingerprint=self.span(self.fingerprint)), "note")]

    def _given_opinion(self) -> list[Part]:
        """The decision on these results with its reasons and conditions, if there is one."""
        opinion = self.opinion
        if not (self.decision and opinion.date):
            return []
        author = say("The opinion of {name}, {day}.", name=opinion.by or "", day=self.language.date(opinion.date))
        head = [self.paragraph(DECISION_WORDS[self.decision], "verdict"), Paragraph(self.span(author), "note")]
        return [*head, *commentary_parts(opinion.text or ""), *self._conditions()]

    def _blank_opinion(self) -> list[Part]:
        """A form for the opinion that is still to be given, with any draft of it."""
        opinion = self.opinion
        opening = say(
            "The ratings in this dossier are proposals, made by rule. The opinion is the independent validator's to "
            "give, and the dossier is a draft until it has one."
        )
        parts: list[Part] = [self.paragraph(opening)]
        decisions = self.texts(*DECISION_WORDS.values())
        blank_conditions = BlankForm(self.text(say("Conditions of use")), lines=3)
        if opinion.decision:
            stale = say("The review file holds an opinion on other results. It does not apply, and is not shown.")
            parts.append(self.paragraph(stale, "alert"))
        elif opinion.text or opinion.conditions:
            parts += [BlankForm(self.text(say("Opinion, in draft")), decisions), *commentary_parts(opinion.text or "")]
            return [*parts, *(self._conditions() or [blank_conditions])]
        return [*parts, BlankForm(self.text(say("Opinion")), decisions, lines=3), blank_conditions]

    def _conditions(self) -> list[Part]:
        """The numbered conditions of use, under their heading."""
        items = [
            Paragraph((Span(f"{number}. ", "strong"), *line) if position == 0 else line)
            for number, text in enumerate(self.opinion.conditions, 1)
            for position, line in enumerate(prose_lines(text))
        ]
        return [self.heading(say("Conditions of use")), *items] if items else []

    def facts(self, lines: FactRows) -> Facts:
        """The rows as a part, without those that are empty."""
        return Facts([(self.text(name), words) for name, words in lines if words])
