"""Labels that are one label, spelt in two ways."""

import re
import unicodedata
from itertools import permutations

from validator.loaders.cells.labels import SAME_ANSWERS

_CODE = r"\d+|[^\w\s]+|\w\w?|[ivx]+|no[nt]"
"""A pattern for a part of a label in which one character changes the meaning: "90", "+", "B", "III" or "not"."""
_ENDING = "(?:e|t?en|ed|ing)?s?"
"""A pattern for the endings by which the forms of an English word differ: write, writes, written."""
_SHORTEST_WITH_A_TYPO = 6
"""The fewest letters in which a difference of one is a slip, and not another word."""


def is_near_miss(label: str, other: str) -> bool:
    """Whether two labels differ only in punctuation, accents, a word's ending or a slip of one letter.

    So do they if one is short for the other, or if the other is the label after a remark and a colon, as in
    "Outside policy. Status:Charged Off".
    """
    if ":" in other and is_near_miss(label, other.rpartition(":")[2]):
        return True
    parts, other_parts = _parts(label), _parts(other)
    if any({" ".join(parts), " ".join(other_parts)} <= answers for answers in SAME_ANSWERS):
        return True
    (codes, letters), (other_codes, other_letters) = _codes_and_letters(parts), _codes_and_letters(other_parts)
    if _run_together(parts) == _run_together(other_parts):
        return True
    if any(test(*pair) for test in (_is_other_form, _is_short_for) for pair in permutations([parts, other_parts])):
        return True
    shorter, longer = sorted([letters, other_letters], key=len)
    if codes != other_codes or len(shorter) < _SHORTEST_WITH_A_TYPO or shorter[0] != longer[0]:
        return False
    return longer == shorter + "ed" or bool(_less_one_letter(shorter) & _less_one_letter(longer))


def _parts(label: str) -> list[str]:
    """A label's words, numbers and signs, without accents and without the punctuation between them."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", label.casefold()) if not unicodedata.combining(char))
    # A dash at either end is a sign, as in "-1" and "CCC-".
    parts = re.findall(r"[^\W\d_]+|\d+(?:[.,]\d+)?|[+<>=≤≥]+|^[-–−]|[-–−]$", plain)
    return [part.lstrip("0") or "0" if part.isdigit() else part for part in parts]


def _run_together(parts: list[str]) -> str:
    """The parts with no space between them, except between two numbers."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts))


def _is_other_form(parts: list[str], other_parts: list[str]) -> bool:
    """Whether the other label has the same words with other endings, as "Write-offs" has beside "Written off"."""
    forms = [
        re.escape(part) if _is_code(part) else re.sub(rf"(?<=\w{{4}}){_ENDING}$", "", part) + _ENDING for part in parts
    ]
    # Run together, the numbers of "1-30" would be 130.
    return bool(re.fullmatch(r"(?:(?<!\d)|(?!\d)| )".join(forms), _run_together(other_parts)))


def _is_short_for(parts: list[str], other_parts: list[str]) -> bool:
    """Whether a label is the other's initials, or its words abbreviated, as "CO" and "Chrg Off" are."""
    are_words = len(other_parts) > 1 and not any(map(_is_code, other_parts))
    if are_words and "".join(parts) == "".join(word[0] for word in other_parts):
        return True
    return len(parts) == len(other_parts) and all(map(_abbreviates, parts, other_parts))


def _abbreviates(short: str, word: str) -> bool:
    """Whether a word is given whole, by its first letters, or by its initial and some consonants."""
    if _is_code(short) or _is_code(word):
        return short == word
    has_no_vowels = not re.search("[aeiou]", short[1:])
    return word.startswith(short) or (has_no_vowels and bool(re.match(".*".join(short), word)))


def _is_code(part: str) -> bool:
    return bool(re.fullmatch(_CODE, part)) or not part.isalpha()


def _codes_and_letters(parts: list[str]) -> tuple[list[str], str]:
    """The parts that have to match exactly, and the letters of the others."""
    codes = list(filter(_is_code, parts))
    return codes, "".join(part for part in parts if part not in codes)


def _less_one_letter(word: str) -> set[str]:
    """The word, and each way to drop one letter. Two words share one if a letter is added, changed or moved."""
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}
