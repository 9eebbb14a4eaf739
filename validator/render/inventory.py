"""The index page of many dossiers."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from validator.language import PrintedLanguage
from validator.render.html import embedded_faces
from validator.render.outline.composer import Composer
from validator.render.outline.parts import Badge
from validator.render.templating import Templates
from validator.results import VERDICT_WORDS, Results, count, say
from validator.results.brand import Brand


class ModelLine(NamedTuple):
    name: str
    level: Badge
    red: str
    amber: str
    proposal: str


class Listing(NamedTuple):
    """One spec of an inventory, as the page shows it. It keeps none of the results, so that many can be held."""

    name: str
    title: str = ""
    link: str | None = None
    models: Sequence[ModelLine] = ()
    """Empty where the spec was refused."""


def listing(name: str, link: str, results: Results, language: str) -> Listing:
    compose = Composer(results, PrintedLanguage(language, results.confidence, results.currency))
    verdicts = results.sign_off.verdicts if results.sign_off else {}
    lines = []
    for model in results.models:
        ratings = [one.rating for one in results.main_findings if model.name in one.models]
        red, amber = (compose.text(count(ratings.count(rating))) for rating in ("red", "amber"))
        role = say("Champion") if model.role == "champion" else say("Challenger")
        proposal = VERDICT_WORDS[verdicts[model.name]] if model.name in verdicts else role
        lines.append(ModelLine(compose.text(model.name), compose.overall(model), red, amber, compose.text(proposal)))
    return Listing(name, compose.text(results.title), link, lines)


def index_page(listings: Sequence[Listing], language: str, brand: Brand) -> str:
    text, refused = PrintedLanguage(language).text, sum(not one.models for one in listings)
    words = {
        "title": text(say("Model inventory")),
        "tally": text(
            say("Specs: {all}. Without a dossier: {refused}.", all=count(len(listings)), refused=count(refused))
        ),
        "heads": [
            text(one)
            for one in (say("Dossier"), say("Model"), say("Overall"), say("Red"), say("Amber"), say("Proposal"))
        ],
        "refused": text(say("Not validated: the input was refused. Run this spec alone to see why.")),
    }
    shown = [one._replace(name=text(one.name)) for one in listings]
    faces = embedded_faces(Markup(" ").join(map(str, [*words.values(), *shown])))
    values = {"listings": shown, "language": language, "faces": faces, "BRAND": brand.colour}
    return Templates({}).render("inventory.html", words | values)
