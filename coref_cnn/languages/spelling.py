"""One key for the many ways in which a name is romanised."""

import re
import unicodedata

_LETTERS = str.maketrans({"w": "v", "z": "j", "q": "k"})
_ASPIRATE = re.compile(r"(?<=[bcdgjkpst])h")
_DOUBLED = re.compile(r"(.)\1+")


def spelling_key(name: str) -> str:
    """Ignore case, accents, hyphens, spaces, aspiration and vowel length: Thyagaraja = tyAgarAja = Tyāgarāja."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).lower()))
    if any(map(str.isdigit, letters)):
        return letters
    letters = letters.replace("ee", "i").replace("oo", "u").translate(_LETTERS)
    return _DOUBLED.sub(r"\1", _ASPIRATE.sub("", letters))
