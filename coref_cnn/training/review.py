"""Oversampling where a student and its teacher disagree: those sentences are learned again, a little later."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from coref_cnn.common.document import Span, joined
from coref_cnn.features.forms import Kind
from coref_cnn.nn.parts import PairScores
from coref_cnn.training.examples import Example, Labels
from coref_cnn.training.sampling import coreferent

_TEACHER_IS_SURE = 0.9  # that the pronoun has an antecedent
_STUDENT_DOUBTS = 0.4  # the share of its odds that it gives to the teacher's entity
_LONGEST = 150  # tokens


def _missed(scores: PairScores, labels: Labels) -> list[int]:
    pairs, logits = scores.of_anaphors(scores.pairs.mentions.kind >= Kind.THIRD)
    shares = torch.nn.functional.pad(logits.detach().float(), (0, 1)).softmax(dim=1)[:, :-1].cpu().numpy()
    doubts = (shares * coreferent(pairs, labels)).sum(axis=1) < _STUDENT_DOUBTS
    return pairs.anaphors[doubts & (labels.is_anaphor[pairs.anaphors] > _TEACHER_IS_SURE)].tolist()


def _excerpt(example: Example, start: int, end: int) -> Example:
    """Without the teacher's states, which read more; so it is not reviewed again."""
    labels = example.labels.select((example.labels.start >= start) & (example.labels.end <= end))
    labels = replace(labels, start=labels.start - start, end=labels.end - start)
    return Example(example.document.excerpt(start, end), labels, convention=example.convention)


class Review:
    def __init__(self) -> None:
        self.waiting: list[Example] = []

    def note(self, examples: Sequence[Example], scores: PairScores, labels: Labels) -> None:
        """Keep the text from the sentence before a missed pronoun's last naming to the end of its own."""
        mentions = scores.pairs.mentions
        words, stretches = mentions.words, defaultdict[int, list[Span]](list)
        for pronoun in _missed(scores, labels):
            index = int(mentions.document[pronoun])
            earlier = np.arange(mentions.document.searchsorted(index), pronoun)
            is_name = (labels.entity[earlier] == labels.target[pronoun]) & (mentions.kind[earlier] < Kind.DEMONSTRATIVE)
            if examples[index].teacher_states is not None and is_name.any():
                sentences = [max(mentions.sentence[earlier[is_name][-1]] - 1, 0), mentions.sentence[pronoun] + 1]
                start, end = np.maximum(words.sentence_starts[sentences] - words.document_starts[index], 0).tolist()
                if end - start <= _LONGEST:
                    stretches[index].append((start, end))
        self.waiting += [_excerpt(examples[index], *span) for index, own in stretches.items() for span in joined(own)]

    def take(self) -> list[Example]:
        waiting, self.waiting = self.waiting, []
        return waiting
