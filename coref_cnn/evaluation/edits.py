"""Whether the names that replace pronouns are of the right entities."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from coref_cnn.common.arrays import Array
from coref_cnn.common.document import Document, Span
from coref_cnn.entities.edits import Change
from coref_cnn.entities.evidence import Recorded
from coref_cnn.entities.reading import Reading
from coref_cnn.evaluation.pronouns import MOSTLY, Side
from coref_cnn.formats import gap
from coref_cnn.languages.alignment import unspaced_offsets


class Judged(NamedTuple):
    change: Change
    right: bool
    covers: bool  # its pronoun is one of those that have a name or description in the key


def judge_edits(
    key: Document, reading: Reading, marks_every_chain: bool, changes: Iterable[Change] | None = None
) -> tuple[list[Judged], int]:
    """The edits that the key can judge, and how many third-person pronouns have a name or description in the key.

    Unless the key `marks_every_chain`, a pronoun that it lacks is passed over. Otherwise its edit is wrong.
    `changes` are judged in place of the default edits.
    """
    language, response = reading.passage.language, reading.passage.document
    gold, found = Side(key, language, singletons=True), Side(response, language, singletons=True)
    truth = Reading(key, language, key.layout(), Recorded())
    entities, key_offsets, offsets = truth.names.of_clusters, unspaced_offsets(key), unspaced_offsets(response)
    wanted = {
        span
        for named in entities
        if named.form != "pronoun"
        for span, pronoun in zip(named.mentions, named.pronouns, strict=True)
        if pronoun and pronoun.person == 3 and (key.probe is None or span == key.probe.pronoun)
    }
    rows = {span: row for row, span in enumerate(found.spans)}

    entity_named = {
        (key_offsets[start, 0], key_offsets[end - 1, 1]): entity
        for span, entity in zip(gold.spans, gold.entity.tolist(), strict=True)
        for start, end in (entities[entity].cores.get(span, span), span)
    }

    def is_of(entity: int, change: Change) -> bool:
        """The name is one of the key's, or its mention mostly is, or the name overlaps the name in one.

        The first is for a key that parts "[the girl], [a dancer]", where the mention is more like the second half.
        """
        a, b = change.entity.cores[change.antecedent]
        if entity_named.get((offsets[a, 0], offsets[b - 1, 1])) == entity:
            return True
        twin = gold.match(found, rows[change.antecedent], 0)
        if twin < 0 or gold.entity[twin] != entity:
            return False
        if gold.match(found, rows[change.antecedent], MOSTLY) == twin:
            return True
        c, d = entities[entity].cores.get(gold.spans[twin], gold.spans[twin])
        return bool(offsets[a, 0] < key_offsets[d - 1, 1] and key_offsets[c, 0] < offsets[b - 1, 1])

    def shares_a_word(entity: int, change: Change) -> bool:
        """A key that decides one pronoun marks only one mention of each candidate."""
        name = _capitalised(response, change.entity.core)
        return any(name & _capitalised(key, core) for core in entities[entity].cores.values())

    judged = []
    for change in reading.changes(False, None, None, False) if changes is None else changes:
        row = gold.match(found, rows[change.mention], 0)
        if row >= 0 and truth.passage.pronoun(gold.spans[row]) is None:
            row = -1  # only a phrase around the pronoun
        if key.probe and (row < 0 or gold.spans[row] != key.probe.pronoun):
            continue
        if row < 0:
            judged += [Judged(change, False, False)] * marks_every_chain
            continue
        entity = int(gold.entity[row])
        right = is_of(entity, change) or (key.probe is not None and shares_a_word(entity, change))
        is_unknown = key.probe is not None and key.probe.kind == gap.KIND and gold.spans[row] not in wanted
        if not is_unknown or any(shares_a_word(other, change) for other in range(len(entities))):
            judged.append(Judged(change, right, gold.spans[row] in wanted))
    return judged, len(wanted)


def _capitalised(document: Document, span: Span) -> set[str]:
    words = document.tokens[slice(*span)]
    return {word for word in words if word[0].isupper() and word.isalpha() and not word.isupper()} - {"The"}


def edit_counts(right: Sequence[bool] | Array, covers: Sequence[bool] | Array, pronouns: int) -> dict[str, Any]:
    """A pronoun is covered if it is edited, rightly or not."""
    good, covered = int(sum(right)), int(sum(covers))
    shares = {"precision": 100 * good / max(len(right), 1), "coverage": 100 * covered / max(pronouns, 1)}
    return shares | {"right": good, "total": len(right), "covered": covered, "pronouns": pronouns}


def edit_scores(keys: Sequence[Document], readings: Sequence[Reading], marks_every_chain: bool) -> dict[str, Any]:
    """Of the edits that are made by default."""
    outcomes = [judge_edits(key, own, marks_every_chain) for key, own in zip(keys, readings, strict=True)]
    edits, pronouns = [edit for judged, _ in outcomes for edit in judged], sum(count for _, count in outcomes)
    counts = edit_counts([edit.right for edit in edits], [edit.covers for edit in edits], pronouns)
    return counts | {"min_probability": readings[0].evidence.min_probability}


def format_edit_counts(counts: dict[str, Any]) -> str:
    right = "{precision:.2f} right ({right} of {total})" if counts["total"] else "none made"
    return (right + "; pronouns covered {coverage:.2f} ({covered} of {pronouns})").format(**counts)
