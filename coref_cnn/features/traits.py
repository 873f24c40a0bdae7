"""The traits of a batch's mentions, for the clusterer."""

from coref_cnn.clustering.traits import Traits
from coref_cnn.common.arrays import Array
from coref_cnn.features.mention_types import MENTION_TYPES
from coref_cnn.features.mentions import Mentions


def traits_of(
    mentions: Mentions, confidence: Array, coreferent: Array | None, types: Array | None, convention: str
) -> Traits:
    return Traits.of(
        len(mentions),
        convention,
        kind=mentions.kind,
        is_person=0 if types is None else types == MENTION_TYPES.index("person"),
        start=mentions.start,
        end=mentions.end,
        sentence=mentions.sentence,
        speaker=mentions.words.speaker[mentions.start],
        quotation=mentions.words.quotation[mentions.start],
        text=mentions.text_key,
        head=mentions.head_key,
        first=mentions.first_key,
        last=mentions.last_key,
        unreal=1 - confidence,
        lone=0 if coreferent is None else 1 - coreferent,
    )
