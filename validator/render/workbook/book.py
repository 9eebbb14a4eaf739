"""Which sheets the workbook has, and those that it always has."""

from collections.abc import Sequence
from itertools import zip_longest

from validator.render.outline.composer import Composer
from validator.render.outline.dossier import outline
from validator.render.outline.parts import FindingEntry, Outline, plain_text
from validator.render.outline.reviewed import DossierComposer
from validator.render.workbook.cells import Rows, SheetLink, SheetTable, Worksheet, figure_cells, number_cell
from validator.render.workbook.exhibits import ExhibitSheets, all_sections
from validator.render.workbook.writer import write_workbook
from validator.results import Results, Text, Unit, Value, say


def workbook(results: Results, language: str) -> bytes:
    """The evidence as an .xlsx file, whose first sheet lists the others."""
    compose = DossierComposer(results, language)
    dossier = outline(compose)
    exhibits = ExhibitSheets(dossier, compose)
    fixed = [_checks_sheet(compose), _findings_sheet(dossier, compose), _metrics_sheet(compose), exhibits.chart_data]
    index: Rows = [
        ["", "", sheet.title, SheetLink(sheet.name, 0), number_cell(len(sheet.tables[0].rows), Unit.COUNT), sheet.note]
        for sheet in fixed
    ]
    heads = [say("Section"), say("In the dossier"), say("Title"), say("Sheet"), say("Rows"), say("Note")]
    facts: list[Value] = [dossier.footer]
    facts += [say("Low and high are the ends of {level}% intervals.", level=compose.language.confidence)]
    facts += [say("Money is in {currency}.", currency=results.currency)] if results.currency else []
    table = SheetTable(compose.texts(*heads), index + exhibits.index, keys=0)
    contents = Worksheet(dossier.contents_title, dossier.cover.title, [table], " · ".join(compose.texts(*facts)))
    return write_workbook([contents, *fixed, *exhibits.sheets], dossier.cover.title, results.created, results.brand)


def _sheet(compose: Composer, name: Value, title: Value, heads: Sequence[Value], rows: Rows) -> Worksheet:
    """A worksheet that holds one table."""
    return Worksheet(compose.text(name), compose.text(title), [SheetTable(compose.texts(*heads), rows)])


def _checks_sheet(compose: Composer) -> Worksheet:
    rows: Rows = []
    for check in compose.checks:
        texts = (block for block in check.blocks if isinstance(block, Text))
        sentences = [text.message for text in texts if text.role in ("lead", "caveat")]
        sentences += [check.explanation] if check.explanation else []
        rating = compose.badge(check.standing)
        name = compose.references.to_check(check.id).text
        rows.append([name, compose.text(check.id), rating, " ".join(map(compose.text, sentences))])
    heads = [say("Check"), say("Id"), say("Rating"), say("Result")]
    return _sheet(compose, say("Checks"), say("Every check and its result"), heads, rows)


def _findings_sheet(dossier: Outline, compose: Composer) -> Worksheet:
    """The findings, with a row for each observation: there may be more than one cell can hold."""
    entries = [part for section in all_sections(dossier) for part in section.parts if isinstance(part, FindingEntry)]
    places = [*compose.references.findings.items(), *compose.references.own_findings.items()]
    ids = {place.anchor: compose.text(name) for name, place in places}
    names = list(dict.fromkeys(name for entry in entries for name, _ in entry.facts.rows))
    rows: Rows = []
    for entry in entries:
        facts = dict(entry.facts.rows)
        for lines in zip_longest(*(facts.get(name, []) for name in names), fillvalue=()):
            rows.append([entry.number, entry.badge, *map(plain_text, [entry.title, *lines]), ids.get(entry.anchor)])
    heads: list[Value] = [say("No."), say("Rating"), say("Finding"), *names, say("Id")]
    return _sheet(compose, say("Findings"), say("The findings, with a row for each observation"), heads, rows)


def _metrics_sheet(compose: Composer) -> Worksheet:
    rows: Rows = [
        [*(compose.text(name or "") for name in (*metric.key, metric.check)), *figure_cells(metric, compose)]
        for metric in compose.results.metrics
    ]
    heads = [say("Metric"), say("Model"), say("Sample"), say("Item"), say("Check")]
    heads += [say("Value"), say("Low"), say("High"), say("Rating")]
    return _sheet(compose, say("Metrics"), say("Every metric, named as in results.json"), heads, rows)
