"""What the fairness checks share."""

from validator.checks.fairness.attributes import Attribute, attributes
from validator.declaration import Need, NotRunError
from validator.results import Message, say
from validator.study import Study

ATTRIBUTES = Need(
    lambda study: study.spec.fairness.attributes, say("No protected attribute is declared."), "fairness.attributes"
)


def comparable(study: Study) -> list[Attribute]:
    """The attributes that divide the sample under review."""
    found = [attribute for attribute in attributes(study) if len(attribute.groups) > 1]
    if not found:
        raise NotRunError(say("No declared attribute has two groups that are large enough to show."), "fairness.groups")
    return found


def group_label(attribute: Attribute, group: int) -> Message:
    return say("{column}: {value}", column=attribute.name, value=attribute.labels[group])
