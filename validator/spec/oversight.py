"""The keys for supervisors: the model card, the frameworks to cross-refer to, and fairness."""

from typing import Any, Literal

from pydantic import ValidationInfo, field_validator

from validator.settings import Section
from validator.spec.values import Columns, DeclaredBins, Label

FrameworkName = Literal["ecb", "crr", "sr-26-2", "ss1-23", "eu-ai-act", "osfi-e-23", "regulation-b"]
"""The name of a regulation or supervisory guide that the dossier can cross-refer to."""


class Card(Section):
    """`[card]`: the model card, in the owner's own words."""

    purpose: str | None = None
    owner: str | None = None
    tier: int | str | None = None
    """The model's tier of materiality or risk, on the lender's own scale."""
    target_definition: str | None = None
    """What counts as a default, such as "90 days past due within 12 months"."""
    permitted_use: str | None = None
    limitations: str | None = None


class Fairness(Section):
    """`[fairness]`: the protected attributes, their groups, and the group that each is compared with."""

    attributes: Columns = []
    """The columns of protected attributes, such as sex or age."""
    groups: dict[str, DeclaredBins] = {}
    """For an attribute, the edges or groups of labels that divide people into groups."""
    reference: dict[str, Label] = {}
    """For an attribute, the group that the others are compared with."""
    permitted: Columns = []
    """The columns that were reviewed and that a model may read: not protected after all, or lawful for this product."""

    @field_validator("groups", "reference")
    @classmethod
    def _of_declared_attributes(cls, settings: dict[str, Any], others: ValidationInfo) -> dict[str, Any]:
        """Refuse groups, or a reference group, for a column that is not in `attributes`."""
        if strangers := [name for name in settings if name not in others.data.get("attributes", settings)]:
            raise ValueError(f"'{strangers[0]}' should be listed in fairness.attributes too")
        return settings
