"""The model card: what the owner states about the model, and what is left unstated."""

from collections.abc import Iterator

from validator.results import Exhibit, Table, caveat, say
from validator.study import Study

_FIELD_TITLES = {
    "purpose": say("Purpose"),
    "owner": say("Owner"),
    "tier": say("Risk tier"),
    "target_definition": say("Definition of default"),
    "permitted_use": say("Permitted use"),
    "limitations": say("Known limitations"),
}
"""The printed title of each field of the model card."""


def stated_fields(study: Study) -> dict[str, str]:
    """The text of each field of the model card that is filled in."""
    texts = {name: str(value).strip() for name, value in study.spec.card if value is not None}
    return {name: text for name, text in texts.items() if text}


def card_is_complete(study: Study) -> bool:
    """Whether every field of the model card is filled in."""
    return len(stated_fields(study)) == len(_FIELD_TITLES)


def model_card(study: Study) -> Iterator[Exhibit]:
    """The card as a table with its gaps marked, or a warning that there is none."""
    stated = stated_fields(study)
    if not stated:
        yield caveat(
            say(
                "Gap: there is no model card. The spec's [card] table would state the purpose, owner, risk tier, "
                "definition of default, permitted use and known limitations."
            )
        )
        return
    yield Table(
        title=say("Model card"),
        columns=[say("Item"), say("As stated by the model's owner")],
        rows=[
            [title, stated.get(name) or say("Gap: not stated ({key})", key=f"card.{name}")]
            for name, title in _FIELD_TITLES.items()
        ],
        emphasis=[at for at, name in enumerate(_FIELD_TITLES) if name not in stated],
    )
