"""Which columns could name people, where the spec does not say who the borrower is."""

import re

import numpy as np
import pyarrow.compute as pc

from validator.loaders.cells.labels import CodedText
from validator.people import FEWEST_PEOPLE

MOST_ROWS_OF_A_PERSON = 360
"""The most rows that one person is taken to have: thirty years of months. A commoner label is a category."""
_USUAL_ROWS_OF_A_PERSON = 120
"""The most rows that the typical label may have, for its column to be one of people."""
_USUAL_ROWS_OF_A_SEGMENTED_PERSON = 40
"""The same in a column that the spec names as a segment, which is meant to hold groups."""
_MANY_LABELS = 20
"""The fewest labels with which a column may be one of people, whatever they look like."""

_PERSON = (
    "customer|cust|client|borrower|obligor|debtor|applicant|person|member|holder|(?:counter)?party|user|name|surname|passport|ssn"
    "|email|phone|mobile|kunden?|cliente|nom|nombre|клиента?|за[её]мщика?|фио|фамилия|имя|паспорта?|инн|снилс"
)
_KEY = "id|no|nr|num|number|nummer|code|key|ref|reference|hash|uuid|full|first|last|legal|номер|код|ид"
_LOAN = "loan|account|acct|contract|application|app|facility|case|iban|cif|договора?|сч[её]та?|заявки"
_NAMES_A_PERSON = re.compile(f"(?:{_KEY})*(?:{_PERSON})(?:{_PERSON}|{_KEY})*")
_NAMES_AN_ID = re.compile(f"(?:{_PERSON}|{_LOAN}|{_KEY})+|.*(?:birth|born|dob$|рождения).*")
_NAMES_A_CATEGORY = re.compile(
    "region|state|province|county|country|city|town|district|zip|postal|postcode|branch|bank|product|purpose|channel"
    "|grade|rating|score|sector|industry|naics|nace|occupation|profession|job|title"
    "|position|role|type|category|segment|group|class|band|status"
    "|month|year|quarter|currency|make|model|brand|регион|город|област|филиал|продукт|отрасл|тип|категори|сегмент"
)
"""The words by which a column says that its labels are places, products or the like."""
_FULL_NAME = r"^\p{Lu}[\pL\d'.-]*(,? (\p{Ll}{1,3} )*\p{Lu}[\pL\d'.-]*){1,3}$"
"""A pattern for two to four capitalised words, such as "Ana de la Cruz" or "SMITH, J."."""


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())


def names_a_person(column: str) -> bool:
    """Whether a column's name says that it tells people apart, as `customer_name` does and `customer_age` does not."""
    return bool(_NAMES_A_PERSON.fullmatch(_letters(column)))


def names_an_identifier(column: str) -> bool:
    """Whether a column's name says that a value of it picks out a person or a loan."""
    return bool(_NAMES_AN_ID.fullmatch(_letters(column)))


def are_people(column: str, text: CodedText, *, is_segment: bool) -> bool:
    """Whether the column's name, or the look of its labels, says that each label is a person."""
    if len(text.values) < FEWEST_PEOPLE:
        return False
    if names_a_person(column):
        return True
    usual = _USUAL_ROWS_OF_A_SEGMENTED_PERSON if is_segment else _USUAL_ROWS_OF_A_PERSON
    return _may_be_people(column, text, usual) and _are_full_names(text)


def _are_full_names(text: CodedText) -> bool:
    """Whether most labels look like full names. The pattern is slow to compile, so a looser one is tried first."""
    return all(
        np.mean(pc.match_substring_regex(text.values, pattern)) > 0.8 for pattern in ("^[^a-z0-9].* ", _FULL_NAME)
    )


def could_be_people(column: str, text: CodedText) -> bool:
    """Whether nothing rules out that each label is a person: there are many, and each has few rows."""
    return len(text.values) >= _MANY_LABELS and _may_be_people(column, text, _USUAL_ROWS_OF_A_PERSON)


def _may_be_people(column: str, text: CodedText, usual_rows: int) -> bool:
    """Whether the column is not named as a category, and most rows have a label that one person could fill."""
    counts = text.counts()
    is_personal_size = 2 * counts[counts <= usual_rows].sum() > counts.sum()
    return bool(is_personal_size) and not _NAMES_A_CATEGORY.search(_letters(column))
