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
_FEWEST_BY_LOOKS = 100
"""The fewest names or codes that say whose each row is, in a column not named so. Fewer may be officers, or cars."""

_PERSON = (
    "customer|cust|client|borrower|obligor|debtor|applicant|person|member|holder|(?:counter)?party|user|name|surname"
    "|accounttitle|passport|ssn|email|phone|mobile|cpf|pesel|kunden?|klant|cliente|nom|nombre"
    "|клиента?|за[её]мщика?|фио|фамилия|имя|паспорта?|инн|снилс"
)
_KEY = "id|no|nr|nbr|num|number|nummer|code|key|ref|reference|hash|uuid|full|first|last|legal|номер|код|ид"
_LOAN = "loan|account|acct|contract|agreement|application|app|facility|case|iban|cif|договора?|сч[её]та?|заявки"
_NAMES_A_PERSON = re.compile(f"(?:{_KEY})*(?:{_PERSON})(?:{_PERSON}|{_KEY})*")
_ENDS_IN_A_PERSON = re.compile(f"(?!name|nom)(?:{_PERSON}|owner|maker)(?:name|{_KEY})*$")
_FIRM = "company|firm|entity|cpty|issuer"
_NAMES_AN_ACCOUNT = re.compile(
    f"(?:{_LOAN})(?!code)(?:{_KEY})+|(?:номер|ид)(?:{_LOAN})|(?:{_FIRM})(?:name|{_KEY})*|iban|cif|lei|id"
)
"""A pattern for the name of an account's key, or a firm's. Either may have other meanings, such as an employer."""
_NAMES_AN_ID = re.compile(f"(?:{_PERSON}|{_LOAN}|{_FIRM}|{_KEY})+|.*(?:birth|born|dob$|рождения).*")
_NAMES_A_KEY = re.compile(
    r"(?i:(?<![a-z])(?:id|key|uuid)(?![a-z])|(?:(?<![a-z])(?:no|nr)|nbr|number|nummer)$)|[a-z]I[dD]$"
)
"""A pattern for the name of any key, whatever it is the key of: `tax_id`, `SK_ID_CURR` or `BP_NUMBER`."""
_NAMES_A_CATEGORY = re.compile(
    "region|state|province|county|country|city|town|district|zip|postal|postcode|branch|bank|product|purpose|channel"
    "|grade|rating|score|sector|industry|naics|nace|occupation|profession|job|title"
    "|position|role|type|category|segment|group|class|band|status"
    "|month|year|quarter|currency|make|model|brand|регион|город|област|филиал|продукт|отрасл|тип|категори|сегмент"
)
"""The words by which a column says that its labels are places, products or the like."""
_FULL_NAME = r"^\p{Lu}[\pL\d'.-]*(,? (\p{Ll}{1,3} )*\p{Lu}[\pL\d'.-]*){1,3}$"
"""A pattern for two to four capitalised words, such as "Ana de la Cruz" or "SMITH, J."."""
_CODE = r"^\w[\w./-]*$"
"""A pattern for a label that may be a key: no phrase, and no negative number."""


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())


def names_a_person(column: str) -> bool:
    """Whether a column's name says that it tells people apart, as `customer_name` does and `customer_age` does not."""
    return bool(_NAMES_A_PERSON.fullmatch(_letters(column)))


def names_an_identifier(column: str) -> bool:
    """Whether a column's name says that a value of it picks out a person or a loan."""
    return bool(_NAMES_AN_ID.fullmatch(_letters(column)))


def may_tell_people_apart(column: str) -> bool:
    """Whether a column's name says that it holds people or their accounts."""
    return names_a_person(column) or bool(_NAMES_AN_ACCOUNT.fullmatch(_letters(column)))


def names_a_key(column: str) -> bool:
    """Whether a column's name says that it is the key of something, which may be a person."""
    return may_tell_people_apart(column) or bool(_NAMES_A_KEY.search(column) and not _names_a_category(column))


def claim_to_tell_people_apart(column: str, text: CodedText, *, is_segment: bool) -> int:
    """How surely a column says whose each row is: 3 if named for people, 2 for accounts, 1 by its looks, or 0.

    The bar is higher than for hiding its labels, as a wrong guess withholds figures that the verdict needs.
    """
    counts = text.counts()
    if names_a_person(column):
        return 3 * (len(counts) >= _MANY_LABELS or _are_a_few_people(column, text))
    if not _is_of_personal_size(text, _usual_rows(is_segment)):
        return 0
    if may_tell_people_apart(column):
        # Where one number is far commoner than the rest, `loan_no` counts a borrower's loans.
        return 2 * bool(len(counts) >= FEWEST_PEOPLE and 5 * counts.max() < counts.sum())
    if len(counts) < _FEWEST_BY_LOOKS:
        return 0
    return int(are_people(column, text, is_segment=is_segment) or _are_keys(column, text))


def _are_keys(column: str, text: CodedText) -> bool:
    """Whether the labels are codes with five digits or more, or any codes in a column that is named as a key."""
    patterns = [_CODE] if names_a_key(column) else [_CODE, r"(\d\D*){5}"]
    return not _names_a_category(column) and _mostly_match(text, patterns)


def are_people(column: str, text: CodedText, *, is_segment: bool) -> bool:
    """Whether the column's name, or the look of its labels, says that each label is a person."""
    if len(text.values) < FEWEST_PEOPLE:
        return names_a_person(column) and _are_a_few_people(column, text)
    if names_a_person(column) or (
        may_tell_people_apart(column) and _is_of_personal_size(text, _usual_rows(is_segment))
    ):
        return True
    return (
        bool(np.median(text.counts()) <= _usual_rows(is_segment))
        and not _names_a_category(column)
        and _are_full_names(text)
    )


def _usual_rows(is_segment: bool) -> int:
    return _USUAL_ROWS_OF_A_SEGMENTED_PERSON if is_segment else _USUAL_ROWS_OF_A_PERSON


def _are_a_few_people(column: str, text: CodedText) -> bool:
    """Whether a column that is named for people holds a few of them, and not kinds of customer."""
    is_keyed = re.search(f"(?:{_PERSON})(?:name|{_KEY})$", _letters(column))
    is_personal = len(text.values) > 2 and _is_of_personal_size(text, MOST_ROWS_OF_A_PERSON)
    return is_personal and bool(is_keyed or (len(text.values) >= FEWEST_PEOPLE and _are_full_names(text)))


def _are_full_names(text: CodedText) -> bool:
    """Whether most labels look like full names. The pattern is slow to compile, so a looser one is tried first."""
    return _mostly_match(text, ["^[^a-z0-9].* ", _FULL_NAME])


def _mostly_match(text: CodedText, patterns: list[str]) -> bool:
    return all(np.mean(pc.match_substring_regex(text.values, pattern)) > 0.8 for pattern in patterns)


def could_be_people(column: str, text: CodedText) -> bool:
    """Whether nothing rules out that each label is a person: each has few rows, and there are many, or all as many."""
    counts = text.counts()
    is_a_panel = len(counts) >= FEWEST_PEOPLE and np.mean(counts == np.median(counts)) >= 0.8
    are_many = bool(len(counts) >= _MANY_LABELS or is_a_panel)
    return are_many and _is_of_personal_size(text, _USUAL_ROWS_OF_A_PERSON) and not _names_a_category(column)


def _is_of_personal_size(text: CodedText, usual_rows: int) -> bool:
    """Whether most rows have a label that one person could fill."""
    counts = text.counts()
    return bool(2 * counts[counts <= usual_rows].sum() > counts.sum())


def _names_a_category(column: str) -> bool:
    """Whether a column's name says that it holds places, products or the like, as `bank_customer` does not."""
    return bool(_NAMES_A_CATEGORY.search(_letters(column))) and not _ENDS_IN_A_PERSON.search(_letters(column))
