"""One result's entities and edits, each worked out when it is first wanted."""

from collections.abc import Collection

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.entities.confidence import Judgement
from coref_cnn.entities.edits import Change, Editor
from coref_cnn.entities.evidence import Evidence, Recorded
from coref_cnn.entities.names import Listed, Names
from coref_cnn.entities.passage import Passage
from coref_cnn.features.mention_types import MENTION_TYPES, broad_type
from coref_cnn.languages.base import Language


def types_named(types: str | Collection[str], model_gives_types: bool) -> frozenset[str]:
    """Other spellings, such as "ORG" and "location", are understood."""
    wanted = set()
    for name in [types] if isinstance(types, str) else types:
        kind = MENTION_TYPES[broad_type([name.lower()])]
        if kind == "other" != name.lower():
            raise CorefError(f"unknown entity type {name!r}; choose from {', '.join(MENTION_TYPES)}")
        if kind != "person" and not model_gives_types:
            raise CorefError(
                f"this model gives no types, and knows only persons, by their pronouns; for {name!r} use a shipped one"
            )
        wanted.add(kind)
    return frozenset(wanted)


class Reading:
    def __init__(self, document: Document, language: Language, layout: tuple[str, Array], evidence: Evidence) -> None:
        self.passage, self.evidence = Passage(document, language, layout), evidence
        self.possessives = evidence.possessives(self.passage)
        self.names = Names(self.passage, self.possessives, evidence.lone_names(self.passage))
        self._with_pronouns = [named for named in self.names.of_clusters if named.has_third_person and named.cores]
        self._changes: dict[tuple[object, ...], list[Change]] = {}
        # Found when first wanted. `cached_property` would slow the reading of every other attribute.
        self._judgement: Judgement | None = None
        self._of_pronouns: Judgement | None = None
        self._entities: list[Listed] | None = None

    @property
    def judgement(self) -> Judgement:
        """Of all mentions; `changes` may need only that of the entities with pronouns."""
        if self._judgement is None:
            self._judgement = self._of_pronouns = self.evidence.judge(self.passage, self.names.of_clusters)
        return self._judgement

    @property
    def pronoun_judgement(self) -> Judgement:
        if self._of_pronouns is None:
            self._of_pronouns = self.evidence.judge(self.passage, self._with_pronouns)
        return self._of_pronouns

    @property
    def entities(self) -> list[Listed]:
        """A lone name that is already listed adds nothing."""
        if self._entities is None:
            self._entities = list(map(self.names.listed, self.names.of_clusters))
            if self.names.lone:
                self._add_lone_names(self._entities)
        return self._entities

    def _add_lone_names(self, entities: list[Listed]) -> None:
        known: set[str] = set()
        for entity in entities:
            known.update(entity.aliases, (entity.name,))
        for entity in self.names.seen_once():
            if entity.name not in known:
                known.update(entity.aliases, (entity.name,))
                entities.append(entity)

    def changes(
        self, all_mentions: bool, min_probability: float | None, types: str | Collection[str] | None, brackets: bool
    ) -> list[Change]:
        least = self.evidence.min_probability if min_probability is None else min_probability
        if not 0 <= least <= 1:
            raise CorefError(f"min_probability must lie between 0 and 1, not {least}")
        document = self.passage.document
        wanted = None if types is None else types_named(types, bool(document.entity_types or not document.clusters))
        if not (all_mentions or self._with_pronouns):
            return []
        if (key := (all_mentions, least, wanted, brackets)) not in self._changes:
            editor = Editor(
                self.names, self.possessives, self.judgement if all_mentions else self.pronoun_judgement, least
            )
            self._changes = {key: editor.changes(all_mentions, wanted, brackets)}
        return self._changes[key]

    def text_with(self, changes: list[Change]) -> str:
        text, parts, reached = self.passage.text, [], 0
        for change in changes:
            start, end = self.passage.characters(change.start, change.end)
            parts += [text[reached:start], change.text]
            reached = end
        return "".join([*parts, text[reached:]])

    def recorded(self) -> Recorded:
        """All that it takes to get the same entities and edits from the clusters."""
        probabilities, fallbacks = self.judgement
        return Recorded(self.evidence.min_probability, probabilities, self.names.lone, self.possessives, fallbacks)
