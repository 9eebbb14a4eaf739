"""Which sheets the workbook has, and those that it always has."""

from collections.abc import Iterator
from itertools import zip_longest

from validator.language import PrintedLanguage
from validator.render.outline import outline
from validator.render.outline import parts as outlined
from validator.render.outline.composer import Composer
from validator.render.workbook.cells import Entry, Jump, Listing, Sheet, figure_entries, number
from validator.render.workbook.exhibits import Exhibits, sections
from validator.render.workbook.writer import saved
from validator.results import Message, Results, Text, Unit, Value, say


def workbook(results: Results, language: str) -> bytes:
    compose = Composer(results, PrintedLanguage(language, results.confidence, results.currency))
    dossier = outline(results, compose.language)
    exhibits = Exhibits(results, dossier, compose)
    standing = [_checks(results, compose), _findings(dossier, compose), _metrics(results, compose)]
    standing.append(exhibits.chart_data)
    index: list[list[Entry]] = [
        ["", "", one.title, Jump(one.name, 0), number(len(one.listings[0].rows), Unit.COUNT), one.note]
        for one in standing
    ]
    heads = [say("Section"), say("In the dossier"), say("Title"), say("Sheet"), say("Rows"), say("Note")]
    facts: list[Value] = [*dossier.cover.labels, dossier.cover.date]
    facts += [say("Fingerprint {start}", start=dossier.fingerprint[:16])]
    facts += [say("Low and high are the ends of {level}% intervals.", level=compose.language.confidence)]
    facts += [say("Money is in {currency}.", currency=results.currency)] if results.currency else []
    contents = Sheet(
        dossier.contents_title,
        dossier.cover.title,
        [Listing(list(map(compose.text, heads)), index + exhibits.index, keys=0)],
        " · ".join(map(compose.text, facts)),
    )
    return saved([contents, *standing, *exhibits.sheets], dossier.cover.title, results.created, results.brand)


def _sheet(compose: Composer, name: Message, title: Message, heads: list[Value], rows: list[list[Entry]]) -> Sheet:
    return Sheet(compose.text(name), compose.text(title), [Listing(list(map(compose.text, heads)), rows)])


def _checks(results: Results, compose: Composer) -> Sheet:
    rows: list[list[Entry]] = []
    for check in (check for members in compose.references.members.values() for check in members):
        said = [block.message for block in check.blocks if isinstance(block, Text) and block.role in ("lead", "caveat")]
        said += [check.explanation] if check.explanation else []
        rating = compose.badge(check.standing)
        name = compose.references.to_check(check.id).text
        rows.append([name, compose.text(check.id), rating, " ".join(map(compose.text, said))])
    heads: list[Value] = [say("Check"), say("Id"), say("Rating"), say("Result")]
    return _sheet(compose, say("Checks"), say("Every check and its result"), heads, rows)


def _findings(dossier: outlined.Outline, compose: Composer) -> Sheet:
    """A finding takes a row for each of its observations, of which there may be more than a cell can hold."""
    entries = [part for section in sections(dossier) for part in section.parts if isinstance(part, outlined.Entry)]
    places = [*compose.references.findings.items(), *compose.references.own_findings.items()]
    ids = {place.anchor: compose.text(name) for name, place in places}
    names = list(dict.fromkeys(name for entry in entries for name, _ in entry.facts.rows))

    def rows(entry: outlined.Entry) -> Iterator[list[Entry]]:
        facts = dict(entry.facts.rows)
        for lines in zip_longest(*(facts.get(name, []) for name in names), fillvalue=()):
            texts = map(outlined.plain, lines)
            yield [entry.number, entry.badge, outlined.plain(entry.title), *texts, ids.get(entry.anchor)]

    heads: list[Value] = [say("No."), say("Rating"), say("Finding"), *names, say("Id")]
    listed = [row for entry in entries for row in rows(entry)]
    return _sheet(compose, say("Findings"), say("The findings, with a row for each observation"), heads, listed)


def _metrics(results: Results, compose: Composer) -> Sheet:
    rows: list[list[Entry]] = [
        [*(compose.text(name or "") for name in (*one.key, one.check)), *figure_entries(one, compose)]
        for one in results.metrics
    ]
    heads: list[Value] = [say("Metric"), say("Model"), say("Sample"), say("Item"), say("Check")]
    heads += [say("Value"), say("Low"), say("High"), say("Rating")]
    return _sheet(compose, say("Metrics"), say("Every metric, named as in results.json"), heads, rows)
