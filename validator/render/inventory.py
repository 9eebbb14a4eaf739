"""The index page of many dossiers."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from validator.language import PrintedLanguage
from validator.render.html import embedded_fonts
from validator.render.outline.composer import ROLE_WORDS, Composer
from validator.render.outline.parts import Badge
from validator.render.templating import Templates
from validator.results import VERDICT_WORDS, Results, count, say
from validator.results.brand import Brand


class ModelLine(NamedTuple):
    """A model's line in the index: its level, its counts of red and amber findings, and the proposal on it."""

    name: str
    level: Badge
    """The badge of the model's overall result."""
    red: str
    """The number of red findings against the model, as printed."""
    amber: str
    """The number of amber findings against the model, as printed."""
    proposal: str
    """The verdict on a challenger in words, or else the model's role."""


class InventoryEntry(NamedTuple):
    """One spec of an inventory, as the page shows it. It keeps none of the results, so that many can be held."""

    name: str
    """The name of the spec's folder in the inventory."""
    title: str = ""
    link: str | None = None
    """The path of its dossier, from the index page."""
    models: Sequence[ModelLine] = ()
    """A line for each of its models; empty where the spec gave no dossier."""


def inventory_entry(name: str, link: str, results: Results, language: str) -> InventoryEntry:
    """What the index shows of one dossier."""
    compose = Composer(results, language)
    verdicts = results.sign_off.verdicts if results.sign_off else {}
    lines = []
    for model in results.models:
        ratings = [finding.rating for finding in results.main_findings if model.name in finding.models]
        red, amber = (compose.text(count(ratings.count(rating))) for rating in ("red", "amber"))
        proposal = VERDICT_WORDS[verdicts[model.name]] if model.name in verdicts else ROLE_WORDS[model.role]
        level = compose.overall_badge(model)
        lines.append(ModelLine(compose.text(model.name), level, red, amber, compose.text(proposal)))
    return InventoryEntry(name, compose.text(results.title), link, lines)


def index_page(entries: Sequence[InventoryEntry], language: str, brand: Brand) -> str:
    """The HTML page that lists every model of the inventory with its ratings."""
    text, refused = PrintedLanguage(language).text, sum(not entry.models for entry in entries)
    tally = say("Specs: {all}. Without a dossier: {refused}.", all=count(len(entries)), refused=count(refused))
    heads = (say("Dossier"), say("Model"), say("Overall"), say("Red"), say("Amber"), say("Proposal"))
    words = {
        "title": text(say("Model inventory")),
        "tally": text(tally),
        "heads": list(map(text, heads)),
        "refused": text(say("Not validated: the input was refused. Run this spec alone to see why.")),
    }
    shown = [entry._replace(name=text(entry.name)) for entry in entries]
    faces = embedded_fonts(Markup(" ").join(map(str, [*words.values(), *shown])))
    values = {"listings": shown, "language": language, "faces": faces, "BRAND": brand.colour}
    return Templates({}).render("inventory.html", words | values)
