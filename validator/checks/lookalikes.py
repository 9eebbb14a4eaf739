"""Which protected attribute a column looks like, by its name or by its labels."""

# ruff: noqa: RUF001
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from validator.results import Message, say

_NEUTRAL_WORDS = """
    applicant appl app borrower borr customer cust client person holder owner obligor debtor spouse partner co main
    primary joint code cd flag flg ind is has name type status cat category class group grp band bin binned bucket range
    woe log sq squared norm scaled num current at of in on to over under application origination years year yrs yr
    months month days day date dt del de du data fecha cliente kunde kunden
    клиента клиент заемщика заемщик заявителя код группа категория лет год дата полных в на момент заявки klienta
"""
"""The words that may stand beside a loose word and leave it about the borrower, as in `applicant_age_band`."""


def _words(text: str) -> list[str]:
    """The words of a name or label, split at capitals too, in lower case and without accents."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-zа-я])(?=[A-ZА-Я])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _any_of(terms: str) -> str:
    """A pattern for any of these terms. Within a term, a hyphen joins two words."""
    return f"(?:{'|'.join(' ?'.join(_words(term)) for term in terms.split())})"


@dataclass(frozen=True)
class AttributeKind:
    """A protected attribute, with the words that give it away. Each list of terms is parted by spaces."""

    title: Message
    terms: str
    """The terms that give it away wherever they stand in a name."""
    loose_terms: str = ""
    """The terms that do so only beside neutral words: `age`, but not `vehicle_age`."""
    labels: str = ""
    """The labels that give it away."""
    loose_labels: str = ""
    """The labels that count only beside one of the others."""

    @cached_property
    def _name_pattern(self) -> re.Pattern[str]:
        """What the words of a name, parted by spaces, must hold."""
        neutral, any_term = f"(?: ?{_any_of(_NEUTRAL_WORDS)})*", _any_of(f"{self.terms} {self.loose_terms}")
        return re.compile(rf"\b{_any_of(self.terms)}\b|^{neutral} ?{any_term}{neutral}$")

    def is_in_name(self, name: str) -> bool:
        """Whether a column's name speaks of this attribute."""
        return bool(self._name_pattern.search(" ".join(_words(name))))

    def is_in_labels(self, labels: Sequence[str]) -> bool:
        """Whether at least two of a column's labels, and half of them, are values of this attribute."""
        telling, loose = set(_words(self.labels)), set(_words(self.loose_labels))
        worded = [set(_words(label)) for label in labels]
        matches = sum(bool(words & (telling | loose)) for words in worded)
        return matches >= max(2, len(labels) / 2) and any(words & telling for words in worded)


AGE = AttributeKind(
    say("age"),
    "dob birthdate birthday date-of-birth senior-citizen geburtsdatum geburtsjahr lebensalter дата-рождения 年龄 年齢",
    "age birth born alter edad idade wiek leeftijd nacimiento nascimento naissance nascita возраст рождения vozrast",
)
"""Age, which lenders may use in many places and not in others."""
_SEX = AttributeKind(
    say("sex"),
    "sex gender male female pregnant pregnancy sexual-orientation sexe sexo sesso género geschlecht geslacht płeć "
    "cinsiyet гендер 性别 性別",
    "пол pol woman",
    "male female man woman men women männlich weiblich homme femme hombre mujer masculino femenino feminino "
    "мужской женский мужчина женщина муж жен 男 女",
)
"""Sex and gender."""
_KINDS = (
    AGE,
    _SEX,
    AttributeKind(
        say("race or ethnicity"),
        "race racial ethnic ethnicity hispanic caste raza raça razza rasse etnia ethnie ethnizität раса этнос "
        "этничность этническая 民族 种族",
        labels="asian caucasian hispanic latino",
        loose_labels="white black indian islander",
    ),
    AttributeKind(
        say("religion"),
        "religion religião religione konfession религия вероисповедание конфессия 宗教",
        "religious faith creed",
        "christian muslim hindu jewish catholic protestant buddhist orthodox sikh atheist православие ислам",
    ),
    AttributeKind(
        say("marital status"),
        "marital marriage married divorced widowed family-status civil-status estado-civil stato-civile état-civil "
        "situation-familiale familienstand семейное-положение семейный-статус женат замужем 婚姻 婚姻状况",
        "брак браке",
        "married unmarried divorced widow widowed verheiratet ledig geschieden casado soltero divorciado marié "
        "célibataire женат замужем холост разведен",
        "single separated marriage",
    ),
    AttributeKind(
        say("nationality"),
        "nationality citizenship national-origin country-of-birth birth-country native-country foreign-worker "
        "nacionalidad nacionalidade nationalité nazionalità nationalität staatsangehörigkeit гражданство "
        "национальность 国籍",
        "citizen foreigner immigrant",
    ),
    AttributeKind(
        say("disability"),
        "disability handicap handicapped discapacidad disabilità behinderung инвалидность инвалидности инвалид 残疾",
        "disabled",
    ),
)
"""The attributes that lending laws commonly protect."""
_SEX_INITIALS = ({"m", "f"}, {"м", "ж"})
"""The pairs of letters that stand for the sexes."""
_UNSTATED = {"x", "u", "o", "n", "na", "xna", "unknown", "other"}
"""The labels that may stand beside the initials of the sexes."""


def kind_by_name(name: str) -> AttributeKind | None:
    """The protected attribute that a column's name speaks of, if any."""
    return next((kind for kind in _KINDS if kind.is_in_name(name)), None)


def kind_by_labels(labels: Sequence[str]) -> AttributeKind | None:
    """The protected attribute whose values these labels are, if any."""
    if {"".join(_words(label)) for label in labels} - _UNSTATED - {""} in _SEX_INITIALS:
        return _SEX
    return next((kind for kind in _KINDS if kind.labels and kind.is_in_labels(labels)), None)
