"""English word classes, and the number of a phrase."""

import re
from collections.abc import Sequence

from coref_cnn.languages.base import words

PHRASE_BREAKS = words("""
    of in on at to for from with by about as into over under between among through during after before against
    without within like than that which who whom whose where when
""")
DETERMINERS = words("the a an this that these those some any each every my your his her its our their")
NUMBERS = words("two three four five six seven eight nine ten")
MODALS = words("will would can could shall should may might must ca wo")
AUXILIARIES = MODALS | words("is was are were am has have had do does did")
OBJECTS = words("me you him it us them something anything nothing everything someone anyone everyone")

_ADVERBS = words("""
    not n't never ever always already just also still often sometimes seldom even then now once soon later since yet
    rather first almost long too
""")
_ADJECTIVES_IN_LY = words("""
    family early only lovely daily weekly monthly yearly elderly friendly lonely ugly silly holy curly belly ally reply
    supply assembly butterfly lily jelly rally monopoly lively deadly costly likely apply rely fly comply imply
""")
# Irregular verbs, by the forms that they share.
_PAST_ONLY = words("""
    went came saw took gave got knew wrote spoke ate drank drove ran began broke chose fell flew forgot grew rode rose
    sang threw wore woke drew became hid stole swam shook withdrew did was were
""")
_PAST_OR_PARTICIPLE = words("""
    had got made said told paid lost left found kept met sent spent sold bought brought thought taught caught felt
    heard held built won sat stood slept meant led fed lent fought sought understood struck stuck hung shot laid fled
""")
_PARTICIPLE_ONLY = words("""
    been gotten done gone seen taken given written known spoken eaten drunk driven begun broken chosen fallen flown
    forgotten grown ridden risen sung thrown worn woken drawn hidden stolen shown beaten born torn frozen withdrawn
""")
BASE_OR_PARTICIPLE = words("come become run put read let set cut hit quit hurt cost shut spread split")
_REGULAR_PAST = re.compile(r"(?!(?:red|bed|shed|wed|embed|shred)$)\w*[^e]ed|(?:agr|disagr|fr|guarant)eed")
_PLURALS = words("people men women children police feet teeth mice geese cattle folk these those both several many few")
_EITHER_NUMBER = words("staff crew data media series species sheep fish deer aircraft personnel means headquarters")
_SINGULAR_IN_S = re.compile(r".*(?:ss|us|is|ics|['’]s)|news|gas|lens|canvas|bias|atlas|chaos|diabetes")
_BEFORE_OBJECT = words("the a an its")
_SINGULAR_DETERMINERS = words("a an this that each every one another")


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and word not in _ADJECTIVES_IN_LY)


def is_past(word: str) -> bool:
    return word in _PAST_ONLY or word in _PAST_OR_PARTICIPLE or bool(_REGULAR_PAST.fullmatch(word))


def is_finite(after: Sequence[str]) -> bool:
    """Whether the words start with a verb of their own, unlike "'s had", "'s worried" or "'s will"."""
    word, second = [*after, "", ""][:2]
    if word in ("will", "can", "might", "do"):
        return second.isalpha() and not (second in AUXILIARIES or second in PHRASE_BREAKS or is_past(second))
    if word in ("had", "got") or is_adverb(word):
        return False
    has_object = second in _BEFORE_OBJECT and (word.endswith("s") or is_past(word))
    return has_object or word in _PAST_ONLY or word in AUXILIARIES or word == "said"


def is_participle(word: str) -> bool:
    return word in _PARTICIPLE_ONLY or word in _PAST_OR_PARTICIPLE or bool(_REGULAR_PAST.fullmatch(word))


def is_plural(phrase: Sequence[str]) -> bool | None:
    """By the noun before any preposition. None where either verb may follow, as after "Acme Labs" or "the staff"."""
    end = next((place for place, word in enumerate(phrase) if place and word in PHRASE_BREAKS), len(phrase))
    first, head = phrase[0].lower(), phrase[end - 1]
    if "and" in phrase[:end] or first in NUMBERS or first in _PLURALS:
        return True
    if first in _SINGULAR_DETERMINERS and not {"few", "lot", "couple", "number", "dozen"}.isdisjoint(phrase):
        return True
    word = head.lower()
    if word in _PLURALS or word.endswith(("smen", "women", "emen")):
        return True
    if word in _EITHER_NUMBER or ("and" in phrase and phrase[-1][0].isupper()):
        return None
    if first in _SINGULAR_DETERMINERS or not head.endswith("s") or _SINGULAR_IN_S.fullmatch(word):
        return False
    return True if head.islower() else None
