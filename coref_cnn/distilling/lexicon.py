"""A vector table that knows what the teacher knows of each word: that an aunt is a woman, and a kettle a thing."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch

from coref_cnn.common.arrays import Array
from coref_cnn.config.settings import Vectors
from coref_cnn.distilling.shards import Shard
from coref_cnn.features.forms import LONGEST_WORD, plain
from coref_cnn.vectors.table import WORD_START, VectorTable, Vocabulary

_WORD_SHARE = 0.7  # of the rows, at most, are whole words; the others spell the rest
_LEAST_COUNT = 3  # of a word with a row of its own
_TAUGHT_SHARE = 1 / 3  # of a row's dimensions
_PIECE_COST = 20  # so great that a word is spelled with the fewest pieces, and with one if it has a row


def _tokens(shard: Shard) -> list[str]:
    return [plain(token[:LONGEST_WORD]) for lesson in shard.lessons() for token in lesson.document.tokens]


def _mean_states(shards: Sequence[Shard], table: VectorTable, counts: Counter[str]) -> Array:
    """For each row, over the words that it spells. A frequent word counts as the root of its frequency."""
    sums, weights = torch.zeros(len(table.codes), shards[0].channels), torch.zeros(len(table.codes))
    for shard in shards:
        tokens = _tokens(shard)
        rows, sizes = table.lookup(tokens)
        token = np.arange(len(tokens)).repeat(sizes)
        weight = torch.tensor((np.array([counts[word] for word in tokens]) ** -0.5 / sizes)[token], dtype=torch.float32)
        sums.index_add_(0, torch.from_numpy(rows), torch.from_numpy(shard.states()[token]) * weight[:, None])
        weights.index_add_(0, torch.from_numpy(rows), weight)
    return ((sums + sums.sum(dim=0) / weights.sum()) / (weights[:, None] + 1)).numpy()  # a rare row stays near the mean


def taught_table(shards: Sequence[Shard], settings: Vectors) -> VectorTable:
    from coref_cnn.vectors.subwords import Subwords, principal_components  # the hub's client is slow to import

    source, counts = Subwords(settings.path), Counter(word for shard in shards for word in _tokens(shard))
    frequent = [word for word, count in counts.most_common() if count >= _LEAST_COUNT and word.isalpha()]
    words = frequent[: int(settings.max_words * _WORD_SHARE)]
    entries = {source.pieces[source.unknown][0]: ([source.unknown], 0.0)}  # the source's rows, and a log-probability
    total = counts.total()
    entries |= {WORD_START + word: (source.rows(word), math.log(counts[word] / total)) for word in words}
    for row in source.most_useful({word: 1 for word in counts if WORD_START + word not in entries}):
        entries.setdefault(source.pieces[row][0], ([row], source.pieces[row][1]))
    entries = dict(islice(entries.items(), settings.max_words))
    vocabulary = Vocabulary(list(entries), [round(score - _PIECE_COST, 1) for _, score in entries.values()])
    taught = round(settings.dimension * _TAUGHT_SHARE)
    spelled = principal_components(source.vectors(rows for rows, _ in entries.values()), settings.dimension - taught)
    known = principal_components(_mean_states(shards, VectorTable.from_vectors(vocabulary, spelled), counts), taught)
    return VectorTable.from_vectors(vocabulary, np.hstack([spelled / spelled.std(), known / known.std()]))
