"""Each entity's name, type and aliases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, Literal

from msgspec import Struct, structs

from coref_cnn.common.document import Span
from coref_cnn.entities.passage import Passage
from coref_cnn.entities.phrases import Phrases
from coref_cnn.entities.titles import Clues, Titles
from coref_cnn.features.mention_types import MENTION_TYPES, broad_type
from coref_cnn.languages.base import Language, Pronoun

Form = Literal["name", "description", "pronoun"]
Wording = frozenset[str] | Span  # equal for mentions that say the same: "a dog", "the dog"
_RIVAL_NAMES = 8  # the first so many spellings compete to be an entity's name
_LONGEST_ALIAS = 4  # tokens
_broad_type = lru_cache(broad_type)


@lru_cache(2**10)
def _commonest_type(kinds: tuple[tuple[str, ...], ...]) -> str | None:
    votes = [vote for vote in map(_broad_type, kinds) if vote >= 0]
    return MENTION_TYPES[max(dict.fromkeys(votes), key=votes.count)] if votes else None


@lru_cache
def _content_test(language: Language) -> Callable[[str], bool]:
    """Whether a word says more than a pronoun, a determiner, a fixed form or a mark does."""
    empty = language.determiners | language.fixed_forms
    return lru_cache(2**14)(
        lambda word: any(map(str.isalnum, word)) and not language.pronoun(word) and word.lower() not in empty
    )


@lru_cache
def _key_maker(language: Language) -> Callable[[tuple[str, ...]], frozenset[str]]:
    """The words by which two phrases are compared. A text repeats its names, and then they share one set."""
    return lru_cache(2**10)(lambda phrase: frozenset(map(str.lower, phrase)) - language.determiners)


class Named(Struct, gc=False):
    """An entity, in tokens."""

    mentions: Sequence[Span]
    pronouns: list[Pronoun | None]  # for each mention
    type: str | None
    clues: Clues
    form: Form
    source: Span  # the mention that gave the name
    core: Span  # the name's own tokens
    cores: dict[Span, Span]  # those of each mention that is no pronoun
    proper: list[Span]  # the mentions that are names
    anchors: set[Span]  # the mentions that spell this name, or a part of it
    wordings: dict[Span, Wording]  # of each mention that is no pronoun
    has_third_person: bool = False

    @property
    def may_be_edited(self) -> bool:
        """It has a name or description, and a mention that says something else."""
        wordings = self.wordings
        return bool(wordings) and (len(wordings) < len(self.mentions) or len(set(wordings.values())) > 1)

    def called_as(self, source: Span) -> "Named":
        """The same entity, by the words of another of its mentions."""
        form: Form = "name" if source in self.proper else "description"
        return structs.replace(self, form=form, source=source, core=self.cores[source])


class Listed(Struct, gc=False):
    """An entity as a result lists it, but in tokens."""

    name: str
    type: str | None
    mentions: Sequence[Span]
    aliases: list[str]
    form: Form

    def to_json(self, mentions: list[Any]) -> dict[str, Any]:
        return {"name": self.name, "type": self.type, "mentions": mentions, "aliases": self.aliases, "form": self.form}


class Names:
    def __init__(self, passage: Passage, possessive: Mapping[int, bool], lone: Mapping[Span, str | None]) -> None:
        """`lone` are the names that the model found in no chain, with their types."""
        self.passage, self.language, self.lone = passage, passage.language, lone
        clusters, self._has_content = passage.document.clusters or (), _content_test(self.language)
        self._key = _key_maker(self.language)
        self.titles = Titles(passage, lone)
        self.phrases = Phrases(passage, possessive, self.titles)
        self.of_clusters = list(map(self._named, clusters))

    def _named(self, mentions: Sequence[Span]) -> Named:
        passage, phrases, words = self.passage, self.phrases, self.passage.words
        types = passage.document.entity_types
        kind = _commonest_type(tuple(map(types.get, mentions, repeat(())))) if types else None
        pronouns = list(map(passage.pronoun, mentions))
        full, plural, third, genders = [], False, False, ""
        for span, pronoun in zip(mentions, pronouns):  # noqa: B905 (a keyword slows the call)
            if pronoun:
                plural, third = plural or pronoun.plural, third or pronoun.person == 3
                genders += pronoun.gender if pronoun.gender not in genders else ""
            else:
                full.append(span)
        if kind is None and len(full) < len(mentions):
            is_person = any(words[a].lower() in self.language.personal for a, b in mentions if b - a == 1)
            kind = "person" if is_person else None
        openers = {words[start] for start, _ in full} if len(full) > 1 else ()
        clues = Clues(
            kind == "person" and not plural, plural and kind not in ("organisation", "place"), openers, genders
        )
        cores, proper = {}, []
        for span in full:
            if self._says_something(core := phrases.core(span, clues)):
                cores[span] = core
                if phrases.is_proper(core, clues):
                    proper.append(span)
        if not cores:
            return Named(mentions, pronouns, kind, clues, "pronoun", mentions[0], mentions[0], {}, [], set(), {}, third)
        if len(cores) == 1:
            (source,) = anchors = set(cores)
            wordings: dict[Span, Wording] = {source: source}
        else:
            keys, wordings = {}, {}
            owned = self.language.possessive_determiners  # "her car" may be anyone's
            for span, (start, end) in cores.items():
                key = keys[span] = self._key(words[start:end])
                wordings[span] = span if words[start].lower() in owned else key
            in_prose = passage.in_running_text(cores)
            if in_prose and len(in_prose) < len(cores):  # "Workers" in a heading is no name if "workers" follows
                names = set(proper)
                common = {keys[span] for span in in_prose if span not in names}
                proper = [span for span in proper if keys[span] not in common or passage.is_running_text(span[0])]
            source = self._best(proper, keys, cores) if proper else (in_prose or list(cores))[0]
            anchors = {span for span in proper or cores if keys[span] <= keys[source]}
        form: Form = "name" if proper else "description"
        return Named(
            mentions, pronouns, kind, clues, form, source, cores[source], cores, proper, anchors, wordings, third
        )

    def _says_something(self, span: Span) -> bool:
        words = self.passage.words
        return self._has_content(words[span[1] - 1]) or any(map(self._has_content, words[span[0] : span[1]]))

    def key(self, span: Span) -> frozenset[str]:
        return self._key(self.passage.words[span[0] : span[1]])

    def _best(self, proper: list[Span], keys: dict[Span, frozenset[str]], cores: dict[Span, Span]) -> Span:
        """The one that most others agree with, then the fullest. An office or an acronym comes last."""
        if len(proper) == 1:
            return proper[0]
        passage = self.passage
        rivals: dict[frozenset[str], Span] = {}
        for span in passage.in_running_text(proper) or proper:
            if len(rivals) < _RIVAL_NAMES:
                rivals.setdefault(keys[span], span)
        if len(rivals) == 1:
            return next(iter(rivals.values()))

        spelled = list(map(keys.__getitem__, proper))
        counts = [(key, spelled.count(key)) for key in rivals]

        def merit(span: Span) -> tuple[bool, bool, int]:
            start, end = cores[span]
            has_article = passage.words[start].lower() in self.language.determiners  # "the House" is whole already
            support = sum([count for key, count in counts if key <= keys[span] or (key > keys[span] and has_article)])
            is_acronym = end - start == 1 and passage.words[start].isupper()
            return not self.titles.has_role(start, end), not is_acronym, support

        return max(rivals.values(), key=merit)

    def spelling(self, named: Named, replaced: dict[int, tuple[int, str]] | None = None) -> str:
        """The name as it would be written inside a sentence."""
        if named.form == "pronoun" or (replaced and named.core[0] in replaced):
            return self.passage.spelled(*named.core, replaced)
        if named.form == "name" and not replaced:
            return self._proper_name(named.core, named.clues)
        return self._in_sentence(named.core, named.clues, replaced)

    def _proper_name(self, core: Span, clues: Clues) -> str:
        start, end = core
        keeps_capital = self.phrases.may_be_in_name(self.passage.words[start])  # unlike "The"
        return self.passage.spelled(start, end) if keeps_capital else self._in_sentence(core, clues)

    def _in_sentence(self, core: Span, clues: Clues, replaced: dict[int, tuple[int, str]] | None = None) -> str:
        name = self.passage.spelled(core[0], core[1], replaced)
        return name[0].lower() + name[1:] if self.phrases.is_common(core, clues) else name

    def listed(self, named: Named) -> Listed:
        name = self.spelling(named)
        aliases = self._aliases(named, name) if named.form == "name" else []
        return Listed(name, named.type, named.mentions, aliases, named.form)

    def _short_form(self, core: Span, clues: Clues, name: str) -> list[str]:
        alias = self._in_brackets(core, clues)
        return [alias] if alias and alias.lower() != name.lower() else []

    def _aliases(self, named: Named, name: str) -> list[str]:
        """Its other names: short forms in brackets, and those of other mentions."""
        if len(named.proper) == 1:
            return self._short_form(named.core, named.clues, name)
        spellings = {name.lower(): name}
        words, cores = self.passage.words, list(map(named.cores.__getitem__, named.proper))
        for core in {words[core[0] : core[1]]: core for core in cores}.values():
            if core != named.core and not self.titles.has_role(*core):
                spellings.setdefault((alias := self._proper_name(core, named.clues)).lower(), alias)
        for core in cores:
            if alias := self._in_brackets(core, named.clues):
                spellings.setdefault(alias.lower(), alias)
        return list(spellings.values())[1:]

    def _in_brackets(self, core: Span, clues: Clues) -> str:
        """A short form, unlike an age or a party: it recurs, or one of the two is made of the other's letters."""
        words, end = self.passage.words, core[1]
        if end + 2 >= len(words) or words[end] not in "(,":
            return ""
        if words[end] == "(" and ")" in (inside := words[end + 1 : end + _LONGEST_ALIAS + 4]):
            alias = self.passage.spelled(end + 1, end + 1 + max(inside.index(")"), 1))
        elif self.phrases.gives_acronym(end):
            alias = words[end + 2]
        else:
            return ""
        start = core[0] + (end - core[0] > 1 and words[core[0]].lower() in self.language.determiners)
        short, long = sorted([alias.lower(), self.passage.spelled(start, end).lower()], key=len)
        letters = iter(long)
        is_made_of = all(letter in letters for letter in short if letter.isalpha())
        is_own = is_made_of or alias.partition(" ")[0] in clues.openers
        return alias if is_own and any(map(str.isupper, alias)) else ""

    def seen_once(self) -> Iterator[Listed]:
        """The lone names, outermost first, without those that only repeat a part of another."""
        taken: set[int] = set()
        for named in self.of_clusters:
            for span in named.proper:
                taken.update(range(*named.cores[span]))
        passage, phrases = self.passage, self.phrases
        for span, kind in self.lone.items():
            clues = Clues(kind == "person")
            start, end = core = phrases.core(span, clues)
            if taken.issuperset(range(start, end)) or not phrases.is_proper(core, clues):
                continue
            if (end - start == 1 and self._is_doubtful(start, kind)) or not self._says_something(core):
                continue
            if passage.pronoun(span):
                continue
            if self.language.conjunctions.isdisjoint(passage.words[start:end]) and not self.titles.has_role(start, end):
                taken.update(range(start, end))
            name = self._proper_name(core, clues)
            yield Listed(name, kind, (span,), self._short_form(core, clues, name), "name")

    def _is_doubtful(self, start: int, kind: str | None) -> bool:
        """One word at the start of a sentence has a capital whatever it is."""
        word = self.passage.words[start]
        if not word.istitle() or not self.passage.starts_sentence(start):
            return False
        looks_common = kind == "other" or self.language.common_word.fullmatch(word.lower())
        return bool(looks_common) and not self.passage.has_inner_word(word, start)
