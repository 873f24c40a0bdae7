"""The order in which an epoch meets its examples."""

import random
from collections.abc import Iterable, Sequence

from coref_cnn.distilling.shards import Shard
from coref_cnn.training.examples import Example
from coref_cnn.training.review import Review

_GOLDEN_RATIO = 0.6180339887  # its multiples are spread evenly
_OPEN_SHARDS = 16  # are shuffled together, and are all of a teacher's labels that memory holds

Batches = Iterable[tuple[list[Example], float]]  # each with the share of the epoch that is done after it


def drawn(examples: Sequence[Sequence[Example]], epoch: int) -> list[Sequence[Example]]:
    """Each text as often as its weight says. Under a weight of a half, two epochs in a row see every text once."""

    def seen(index: int, epochs: int) -> int:
        return int(examples[index][0].weight * epochs + index * _GOLDEN_RATIO % 1)

    return [texts for index, texts in enumerate(examples) for _ in range(seen(index, epoch) - seen(index, epoch - 1))]


def batch_examples(examples: Sequence[Sequence[Example]], max_tokens: int, rng: random.Random) -> list[list[Example]]:
    batches: list[list[Example]] = []
    size = 0
    for versions in rng.sample(examples, len(examples)):
        example = rng.choice(versions)
        size += len(example.document.tokens)
        if not batches or size > max_tokens:
            batches.append([])
            size = len(example.document.tokens)
        batches[-1].append(example)
    return batches


def epoch_batches(
    examples: Sequence[Sequence[Example]],
    shards: Sequence[Shard],
    epoch: int,
    max_tokens: int,
    rng: random.Random,
    review: Review | None = None,
) -> Batches:
    """Each group of shards is mixed with an equal part of the annotated examples, and the last group's `review`."""
    annotated, parts = drawn(examples, epoch), max(-(-len(shards) // _OPEN_SHARDS), 1)
    if shards:
        annotated, shards = rng.sample(annotated, len(annotated)), rng.sample(shards, len(shards))
    for part in range(parts):
        taught = [[example] for shard in shards[part::parts] for example in shard.examples(rng)]
        if review and (missed := review.take()) and part:  # nothing passes between epochs, so that they resume exactly
            taught += [[example] for example in missed]
        batches = batch_examples([*annotated[part::parts], *taught], max_tokens, rng)
        for step, batch in enumerate(batches, 1):
            yield batch, (part + step / len(batches)) / parts
