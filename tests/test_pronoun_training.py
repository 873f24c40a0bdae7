"""The aids to learning pronouns: agreement, links to names, and the review of misses."""

import random

import numpy as np
import pytest
import torch
from helpers import SMALL_DILATED, candidates, train_sample

import coref_cnn
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.features.forms import Kind
from coref_cnn.features.mentions import Mentions
from coref_cnn.languages import ENGLISH
from coref_cnn.nn.agreement import Agreement
from coref_cnn.nn.parts import IMPOSSIBLE, PairPlaces, PairScores
from coref_cnn.training import batches
from coref_cnn.training.examples import Example, Labels
from coref_cnn.training.objective import read_batch
from coref_cnn.training.plan import plan_training
from coref_cnn.training.pronoun_targets import pronoun_shares, to_names
from coref_cnn.training.review import Review
from coref_cnn.training.sampling import coreferent

HE, SHE, IT, THEY = (kind - Kind.THIRD for kind in (Kind.MASCULINE, Kind.FEMININE, Kind.NEUTER, Kind.THIRD_PLURAL))


def example(marked, taught=True):
    document = parse_marked(marked, "en")
    return Example(document.without_annotation(), Labels.of(document), np.zeros((1, 1)) if taught else None)


def batch(*examples):
    words, labels = read_batch(examples, ENGLISH)
    return candidates(Mentions(words, labels.start, labels.end)), labels


def test_a_mention_is_taught_the_pronouns_of_its_own_chain():
    pairs, labels = batch(
        example("[Ann]p1 left [Acme]o1 and [Tom]p2. [It]o1 sued [her]p1, and [they]o1 won. [I]p3 say so."),
        example("[Bob]p1 lost [his]p1 way."),
    )
    shares = pronoun_shares(pairs.mentions, labels)
    found = [{kind: float(row[kind]) for kind in row.nonzero()[0]} for row in shares]
    firm = {IT: 0.5, THEY: 0.5}
    assert found == [{SHE: 1}, firm, {}, firm, {SHE: 1}, firm, {}, {HE: 1}, {HE: 1}]


def test_agreement_costs_a_clash_and_not_a_match():
    pairs, _ = batch(example("[Ann]p1 met [Tom]p2 and [Sam]p3. [She]p1 left."))
    agreement = Agreement(5)
    agreement.pronoun = torch.nn.Identity()
    vectors = torch.full((4, 5), -50.0)
    vectors[[0, 2, 3], SHE] = vectors[[1, 2], HE] = 0
    sam, tom, ann = agreement(vectors, PairPlaces.of(pairs))[3].exp().tolist()
    assert (ann, sam, tom) == pytest.approx((1, 0.5, 0), abs=0.02)


def test_links_to_names_leave_out_pronouns_on_one_side_and_the_nameless_on_the_other():
    pairs, labels = batch(example("[He]p3 saw [Ann]p1 and [the cook]p2. [She]p1 said [she]p1 knew [him]p3, [Ann]p1."))
    named, logits = to_names(PairScores(pairs, torch.zeros(pairs.valid.shape)), labels)
    assert sorted(zip(*(side.tolist() for side in named.flat), strict=True)) == [(3, 1), (3, 2), (4, 1), (4, 2)]
    assert ((logits == IMPOSSIBLE).numpy() == ~named.valid).all()


def test_only_a_taught_text_is_reviewed_and_only_around_its_missed_pronoun():
    text = "[Tom]p2 woke. [He]p2 ate. Rain fell. [Ann]p1 came. Dogs barked. [She]p1 sat. Night came."
    examples = [example(text, taught=False), example(text)]
    pairs, labels = batch(*examples)
    logits = torch.where(torch.from_numpy(coreferent(pairs, labels)), 5.0, IMPOSSIBLE)
    review = Review()
    review.note(examples, PairScores(pairs, logits), labels)
    assert not review.waiting
    logits[torch.from_numpy(pairs.mentions.kind == Kind.FEMININE)] -= 10
    review.note(examples, PairScores(pairs, logits), labels)
    [again] = review.take()
    assert " ".join(again.document.tokens) == "Rain fell . Ann came . Dogs barked . She sat ."
    assert [again.document.tokens[start] for start in again.labels.start] == ["Ann", "She"]
    assert again.teacher_states is None
    assert not review.take()


def test_a_review_joins_the_next_group_of_shards_but_never_the_next_epoch(monkeypatch):
    class Shard:
        def examples(self, rng):
            return [example("[Ann]p1 came.")]

    monkeypatch.setattr(batches, "_OPEN_SHARDS", 1)
    review, missed, met = Review(), example("[Tom]p1 left.", taught=False), []
    for epoch in (1, 2):
        for group, _ in batches.epoch_batches([], [Shard(), Shard()], epoch, 100, random.Random(0), review):
            met.append(sum(one is missed for one in group))
            review.waiting.append(missed)
    assert met == [0, 1, 0, 1]


def test_a_trained_model_keeps_its_agreement_and_passes_it_on(tmp_path):
    train_sample(tmp_path, *SMALL_DILATED, "training.epochs=2", "model.agreement=true", "training.name_weight=1")
    assert coref_cnn.load(tmp_path).model.linker.linker.agreement.weight.item() != 1
    warm = [*SMALL_DILATED, "vectors=shipped", f"vectors.path={tmp_path}", "warm_start=true", "allow_seen=true"]
    assert plan_training(compose(warm, TrainJob)).job.model.agreement
    assert not plan_training(compose([*warm, "model.agreement=false"], TrainJob)).job.model.agreement
