"""Putting a name in the place of an English pronoun. Where the result might not be grammatical, the answer is None."""

import re
from collections.abc import Sequence

from coref_cnn.languages.base import Pronoun, Replacement, Site, words
from coref_cnn.languages.english_grammar import (
    AUXILIARIES,
    BASE_OR_PARTICIPLE,
    DETERMINERS,
    MODALS,
    NUMBERS,
    OBJECTS,
    PHRASE_BREAKS,
    is_adverb,
    is_participle,
    is_past,
    is_plural,
)

_POSSESSIVES = words("his hers its their theirs")
_SUBJECTS = words("he she it they")
_PAIRS = [{"he", "she"}, {"him", "her"}, {"his", "her"}, {"his", "hers"}]
# After "her", these show that no possessed noun follows.
_NOT_POSSESSED = (PHRASE_BREAKS | DETERMINERS | AUXILIARIES | OBJECTS | _SUBJECTS) - {"every", "will"} | words("""
    and or but nor so yet because if while until since though although whether how why what up down out off away
    again too there here now then today yesterday tomorrow tonight once twice anyway either instead alone around
    along across toward towards behind near inside outside upon onto aside enough anymore ever never always be been
    not i we
""")
# Verbs whose object "her" may be followed by a second object; by a clause; or by an adjective or a bare verb.
_GIVES = re.compile(r"g[ai]v(?:e[sn]?|ing)|(?:hand|offer|wish|lend|send|show|grant)(?:s|ed|ing)?|owe[sd]?|lent|sent")
_FETCHES = re.compile(r"(?:buy|bring|sell|read|writ)(?:e?s|e|ing|ten)?|br?ought|sold|wrote")  # a plural
_SERVES = re.compile(r"(?:teach|feed|serv|cook|pour|pay|charg)(?:e?[sd]?|ing)|taught|fed|paid")  # any bare noun
_TELLS = re.compile(r"told|(?:tell|ask|assur|promis|remind|warn|inform|convinc)(?:e?[sd]?|ing)")
_CAUSES = re.compile(r"let(?:s|ting)?|ma[dk](?:es?|ing)|(?:help|watch|hear|call)(?:e?[sd]|ing)?|s(?:aw|ees?|een)")
_NAMES = re.compile(r"(?:nam|elect|appoint|crown|declar|proclaim|vot|consider|deem)(?:e?[sd]?|ing)")
_AFTER_SOLE_OBJECT = DETERMINERS - {"every", "each", "that", "this"} | words("to for from how")
_TOLD = words("questions stories jokes lies things tales")
_BEFORE_THINGS = words("of in on at from during into through")
_COMPLEMENTS = words("""
    happy sad angry proud sick tired nervous uncomfortable safe busy free awake alive dead feel go come leave know
    understand see get take make find think be become stay sing cry laugh wait
""")
_TIMES = words("much well night week month year day morning time evening")
_CONTRACTIONS = {"'re": "are", "'ve": "have", "'ll": "will"}
_SINGULAR_VERBS = {"are": "is", "were": "was", "have": "has", "do": "does"}
_PASSIVE_WITH_OBJECT = words("called named given told offered considered made paid shown sent asked left")
_STATES = words("""
    tired married interested worried excited scared bored supposed based located pleased surprised confused
    disappointed exhausted broken closed delighted satisfied frightened terrified concerned annoyed
    embarrassed qualified talented complicated allowed expected born stuck
""")
_NO_PASSIVE = words("""
    been got gotten had become come gone arrived died happened fallen risen lived stayed waited slept talked appeared
    disappeared remained seemed travelled traveled
""")
_NOBODY_IN_PARTICULAR = words("""
    no any every either neither none nobody anybody anyone everybody everyone somebody someone something anything
    nothing everything whoever whatever whichever which what who not few hardly scarcely
""")
_QUANTIFIERS = words("no any every either neither whichever whatever which what")
_NO_OWNERS = DETERMINERS | words("one ones all")
_INDEFINITE = re.compile(
    r"(?P<amount>(?:a (?:lot|number|couple) of|lots of|a few|many|most|several) )|(?:an?|some|one|another) ",
    re.IGNORECASE,
)
_SECOND_INDEFINITE = re.compile(r" and an? ")
# A clause, which GUM links to "it"; or a phrase that only counts.
_NO_NOUN_PHRASE = re.compile(
    r"(?:to|how|why|whether|if|many an?|that (?:i|we|you|he|she|it|they|there|the|an?)) "
    r"|(?:only|just|all|both) (?:one|two|these|those)$",
    re.IGNORECASE,
)
# What follows the noun in "the man in the hat" or "a man walking a dog", and would take the "'s" from it.
_LINKS = "|".join(sorted(PHRASE_BREAKS - {"of"} | words("near behind beside across around inside outside")))
_AFTER_NOUN = re.compile(rf"(?<=[a-z]) (?:{_LINKS}|I|we|you|s?he|they|\w+(?:ing|ed) (?:{_LINKS}|the|an?|\w+ing)) ")


def refer_back(phrase: str, pronoun: Pronoun | None) -> str | None:
    """How a description is repeated: "a customer" becomes "the customer", and "no employee" cannot be."""
    first, _, rest = phrase.partition(" ")
    first = first.lower()
    if first in _NOBODY_IN_PARTICULAR or (first == "each" and not (pronoun and pronoun.gender == "n")):
        return None
    if _NO_NOUN_PHRASE.match(phrase):
        return None
    if indefinite := _INDEFINITE.match(phrase):
        rest = phrase[indefinite.end() :]
        if rest.startswith("of "):  # "one of the men" would be another one
            return None
        rest = _SECOND_INDEFINITE.sub(" and the ", rest, count=1) if not _AFTER_NOUN.search(rest) else rest
        return f"those {rest}" if indefinite["amount"] else f"the {rest}"
    is_count = first in NUMBERS or (first.isdigit() and pronoun is not None and pronoun.plural)
    if is_count and rest:
        return f"the {phrase}" if not rest.startswith("of ") else None
    return phrase


def is_denied(before: Sequence[str], phrase: str) -> bool:
    """Whether the word that makes it nobody in particular stands outside the mention: "which [girl]"."""
    previous, first = before[-1].lower() if before else "", phrase.partition(" ")[0].lower()
    if previous == "not":
        return first in ("a", "an", "one", "many")
    return previous in _QUANTIFIERS and first not in DETERMINERS


def owns_next(after: Sequence[str]) -> bool | None:
    """Whether an "'s" before these words is a possessive ("Acme's profit"), or ends a name ("McDonald's said")."""
    word, second = [*after, "", ""][:2]
    if not word[:1].isalnum():
        return word in ('"', "“", "$") or None
    if word in AUXILIARIES or word in PHRASE_BREAKS:
        return False
    if is_past(word) or word.endswith("s"):
        return None if not (second in AUXILIARIES or is_past(second)) else True
    return True


def is_object(before: str, pronoun: str, after: str) -> bool:
    if pronoun == "her":
        return not after.isalnum() or after in _NOT_POSSESSED
    if pronoun == "it":
        return before.isalpha() and not (after in AUXILIARIES or is_past(after) or after.endswith("s"))
    return pronoun in ("him", "them")


def replace_pronoun(site: Site, name: str) -> Replacement | None:
    word = site.word.lower()
    before = [token.lower() for token in site.before]
    after = [token.lower().replace("’", "'") for token in site.after]
    left = 2 * (len(before) > 1 and before[-1] in ("or", "/") and {word, before[-2]} in _PAIRS)
    right = 2 * (len(after) > 1 and after[0] in ("or", "/") and {word, after[1]} in _PAIRS)
    pair = {word, *before[len(before) - left :], *after[:right]}
    before, after = before[: len(before) - left], after[right:]
    if site.attached and not left and before[-1:] in (["/"], [")"]):  # "s/he"
        return None
    possessive = _her_is_possessive(site, before, after) if pair == {"her"} else bool(pair & _POSSESSIVES)
    if possessive is None or (possessive and name.lower().startswith("each ")):
        return None
    if possessive:
        owner = _possessive(name, word.startswith("their") or bool(site.plural_name))
        return Replacement(owner, left, right) if owner else None
    disagrees = site.plural_name is not None and site.plural_name != (word in ("they", "them"))
    if _needs_a_pronoun(word, before, after) or (disagrees and not _allows_a_singular(word, before, after)):
        return None
    if word not in _SUBJECTS or not after:
        return Replacement(name, left, right)
    verb = _spelled_out(after) if after[0][0] == "'" and after[0][1:] else after[0]
    if verb is None:
        return None
    if disagrees and verb in _SINGULAR_VERBS:
        verb = _SINGULAR_VERBS[verb]
    return Replacement(name, left, right) if verb == after[0] else Replacement(f"{name} {verb}", left, right + 1)


def _possessive(name: str, plural: bool) -> str | None:
    if tail := _AFTER_NOUN.search(name):
        head = name[: tail.start()].split()
        if head[-1].lower() in _NO_OWNERS or " and " in name[tail.start() :]:
            return None
        name = " ".join(head) if head[-1].islower() and len(head) > 1 - plural else name
    if name.endswith(("'s", "’s")):
        return name
    last = name.rpartition(" ")[2]
    plural |= last.islower() and bool(is_plural([last]))  # "the board of directors'"
    plural |= name.startswith(("the ", "The ")) and last.istitle() and is_plural([last]) is None  # "the United States'"
    return name + ("'" if plural and name.endswith("s") and not name.endswith("ss") else "'s")


def _her_is_possessive(site: Site, before: list[str], after: list[str]) -> bool | None:
    """As in "her bike", unlike "thanked her". The neighbours decide, then the model, then the likelier reading."""
    following = [word for word in after if word not in "\"“‘'$*_"]
    if not following or not following[0][0].isalnum():
        return False
    previous, word = before[-1] if before else "", following[0]
    if not previous[-1:].isalnum() or following[1:2] == ["-"] or word == "own":
        return True
    if word in _NOT_POSSESSED:
        return False
    second = following[1] if len(following) > 1 else "."
    ends_phrase = not second[0].isalnum() or second in _NOT_POSSESSED or second == "every"
    after_verb = previous not in PHRASE_BREAKS
    if word in ("back", "home") and after_verb and re.match(r"call|br|sen|t[oa]|dr[io]v|walk|pa[iy]|welcom", previous):
        return False
    if (is_adverb(word) or (word in _COMPLEMENTS and after_verb)) and ends_phrase and word != "first":
        return False
    if word in ("very", "much", "last", "next", "every") and second in _TIMES and after_verb:
        return False
    if _GIVES.fullmatch(previous) and second in ("back", "away", "up", "to"):
        return True
    starts_name = site.after[0][0].isupper()
    if _TELLS.fullmatch(previous) and starts_name:
        return False
    may_be_object = _SERVES.fullmatch(previous) or (_FETCHES.fullmatch(previous) and word.endswith("s"))
    if may_be_object and ends_phrase and second not in _AFTER_SOLE_OBJECT and not site.is_own_subject:
        return None  # "I bought her flowers", "we served her lunch"
    if ends_phrase and (_NAMES.fullmatch(previous) or (_TELLS.fullmatch(previous) and word in _TOLD)):
        return None  # "they named her champion", "I asked her questions"
    if site.possessive is not None:
        return site.possessive
    if _GIVES.fullmatch(previous):
        return True if "to" in following[1:4] else False if previous.startswith(("g", "o", "w", "l")) else None
    if _CAUSES.fullmatch(previous):
        return False if word in _COMPLEMENTS else None
    if starts_name and previous in _BEFORE_THINGS:  # "on her Facebook page", unless a clause may start at the name
        rest = next((token.lower() for token in site.after if not token[0].isupper()), ".")
        return None if rest in AUXILIARIES or is_past(rest) or is_adverb(rest) or rest.endswith("s") else True
    return None if starts_name or (_TELLS.fullmatch(previous) and not ends_phrase) else True


def _needs_a_pronoun(word: str, before: list[str], after: list[str]) -> bool:
    """As in "isn't it?", "them all" and "he who waits"."""
    verb = [token for token in before[-3:] if token not in ("n't", "n’t")][-2:]
    is_tag = len(verb) == 2 and verb[0] == "," and verb[1] in AUXILIARIES and after[:1] in ([], ["?"], ["."], ["not"])
    return is_tag or (word in ("them", "it") and after[:1] in (["all"], ["both"])) or after[:1] == ["who"]


def _allows_a_singular(word: str, before: list[str], after: list[str]) -> bool:
    """Whether "the company" can stand for this "they" or "them", with at most an auxiliary changed."""
    if word == "them":
        return before[-1:] not in (["of"], ["among"], ["between"])
    if word != "they" or not after or not AUXILIARIES.isdisjoint(before[-2:]):
        return False
    verb = next((token for token in after if not is_adverb(token)), "")
    if verb in MODALS or verb in ("'ll", "'d") or (is_past(verb) and verb != "were"):
        return True
    has_second_verb = not {"and", "but", "or"}.isdisjoint(after)
    return (after[0] in _SINGULAR_VERBS or after[0] in _CONTRACTIONS) and not has_second_verb


def _spelled_out(after: list[str]) -> str | None:
    """The verb that a contraction stands for."""
    if after[0] not in ("'s", "'d"):
        return _CONTRACTIONS.get(after[0])
    place = next((place for place, word in enumerate(after) if place and not is_adverb(word)), len(after))
    verb, following = [*after[place : place + 2], ".", "."][:2]
    if after[0] == "'d":
        if verb in BASE_OR_PARTICIPLE or not verb.isalpha():
            return None
        return "had" if is_participle(verb) or verb in ("better", "best") else "would"
    if verb in _NO_PASSIVE:
        return "has"
    if not (is_participle(verb) or verb in BASE_OR_PARTICIPLE) or following in ("by", "-"):
        return "is"
    has_object = following in DETERMINERS or following in OBJECTS or following in NUMBERS
    if verb in _STATES and following not in OBJECTS:  # "she's tired this week", but "she's married a doctor"
        return None if has_object and following not in ("this", "that", "these", "every", "each") else "is"
    is_perfect = not {"already", "just", "never", "ever", "since"}.isdisjoint(after[1:place])
    if has_object:
        return "has" if is_perfect or verb not in _PASSIVE_WITH_OBJECT or following in OBJECTS else None
    return "has" if is_perfect and following not in PHRASE_BREAKS else None
