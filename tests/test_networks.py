"""The networks compute what they are said to: against literal versions, and by tasks that need one input each."""

from itertools import product

import numpy as np
import pytest
import torch
from helpers import candidates, mentions_of
from msgspec.structs import replace
from torch.nn import functional as F

from coref_cnn.architectures.dilated import Block
from coref_cnn.architectures.window import WindowCNN
from coref_cnn.common.document import Document
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.features.words import Words
from coref_cnn.languages import get_language
from coref_cnn.nn.architecture import Blueprint
from coref_cnn.nn.network import Network
from coref_cnn.nn.parts import IMPOSSIBLE
from coref_cnn.nn.tensors import Columns, moved
from coref_cnn.training.examples import make_examples
from coref_cnn.training.losses import LINK_LOSSES
from coref_cnn.training.objective import Objective
from coref_cnn.vectors.table import VectorTable, Vocabulary

ENGLISH = get_language("en")
WORDS = ["", "red", "blue", "box", "and", "."]
TABLE = VectorTable.from_vectors(Vocabulary(WORDS), np.random.default_rng(0).normal(size=(len(WORDS), 8)))
TEXT = 'Ann Lee said "[I] saw [the red box]" and [she] left . [Ann] took [the box] and [the red box] .'


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def window():
    sizes = "tokens=4 filters=8 widths=[2] input_tower=[8] group_tower=[16] final_tower=[16] dropout=0"
    return compose([f"model.{size}" for size in [*sizes.split(), "vector_scale=0.25"]], TrainJob)


@pytest.fixture(scope="module")
def dilated():
    sizes = "channels=16 dilations=[1,2] mention_size=16 pair_size=16 keep=3 dropout=0 word_dropout=0"
    return compose(["model=dilated", *(f"model.{size}" for size in sizes.split())], TrainJob)


def network_of(architecture, entity_types=()):
    return Network(Blueprint(architecture, ("link",), entity_types, ()), TABLE).eval()


def scores_of(network, document):
    mentions, whole = mentions_of([document]), slice(0, len(document.tokens))
    vectors = network.embed(network.encode(mentions.words, whole), mentions, whole)
    return network.link(vectors, candidates(mentions), None)[-1]


@pytest.mark.parametrize(("widths", "convolutions"), [((2, 3, 4), 1), ((1, 3), 2), ((2,), 5)])
def test_the_window_convolution_is_conv1d(window, widths, convolutions):
    cnn = WindowCNN(replace(window.model, tokens=10, widths=widths, convolutions=convolutions), dimension=5).eval()
    for weights in cnn.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    vectors, windows = torch.randn(20, 5), torch.randint(20, (6, 10))
    kernels = cnn.taps.weight.view(sum(widths), cnn.filters, 5).split(list(widths))
    expected = []
    for kernel, bias, stack in zip(kernels, cnn.bias, cnn.stacks, strict=True):
        states = F.conv1d(vectors[windows].mT, kernel.permute(1, 2, 0), bias).relu()
        for layer in stack:
            states = F.conv1d(states, layer.weight.view(cnn.filters, -1, cnn.filters).mT, layer.bias).relu()
        expected.append(states.amax(dim=2))
    torch.testing.assert_close(cnn(vectors, windows), cnn.dense(torch.cat(expected, dim=1)))


@pytest.mark.parametrize("dilation", [1, 4])
def test_a_dilated_block_is_conv1d(dilation):
    block, states, is_token = Block(6, dilation, dropout=0), torch.randn(20, 6), (torch.rand(20, 1) > 0.2).float()
    kernel, bias = block.convolution.weight[:, :, 0], block.convolution.bias
    convolved = F.conv1d((block.norm(states) * is_token).T, kernel, bias, padding="same", dilation=dilation)
    torch.testing.assert_close(block(states, is_token), states + F.gelu(convolved.T))


def test_windows_are_a_mentions_words_and_those_beside_it_in_its_document(window):
    text = parse_marked("a b [c d] e", "en")
    inputs = network_of(window.model).embedder.inputs(mentions_of([text, text]), slice(0, 10))
    assert {name: rows.tolist() for name, rows in inputs.windows.items()} == {
        "words": [[3, 4, 0, 0], [8, 9, 0, 0]],
        "before": [[0, 0, 1, 2], [0, 0, 6, 7]],
        "after": [[5, 0, 0, 0], [10, 0, 0, 0]],
    }


def test_a_passage_is_encoded_alike_alone_and_in_a_batch(dilated):
    network, text, other = network_of(dilated.model), parse_marked(TEXT, "en"), parse_marked("The red box left.", "en")
    alone, batch = Words([text], ENGLISH), Words([other, text, other], ENGLISH)
    among = network.encode(batch, slice(0, len(batch))).states[len(other.tokens) : -len(other.tokens)]
    torch.testing.assert_close(among, network.encode(alone, slice(0, len(alone))).states)


def literal_ranking(logits, correct, is_anaphor):
    none, *links = torch.cat([torch.zeros(1), logits]).softmax(dim=0)
    if not correct.any():
        return -none.log()
    return -is_anaphor * torch.stack(links)[correct].sum().log() - (1 - is_anaphor) * none.log()


def literal_cross_entropy(logits, correct, is_anaphor):
    pairs = zip(logits.sigmoid(), correct * is_anaphor, strict=True)
    return sum((-target * link.log() - (1 - target) * (1 - link).log() for link, target in pairs), torch.zeros(()))


@pytest.mark.parametrize("name", LINK_LOSSES)
def test_a_loss_and_its_gradient_are_the_literal_ones(name):
    literal = {"ranking": literal_ranking, "cross_entropy": literal_cross_entropy}[name]
    logits, valid = torch.randn(8, 7, requires_grad=True), torch.ones(8, 7, dtype=torch.bool).tril(-1)
    entity, is_anaphor = torch.tensor([0, 1, 0, 2, 1, 0, 3, 0]), torch.tensor([1, 0.6] * 4)
    correct = (entity[:, None] == entity[:7]) & valid
    ours = LINK_LOSSES[name](logits.masked_fill(~valid, IMPOSSIBLE), correct, is_anaphor)
    expected = sum(literal(logits[row, :row], correct[row, :row], is_anaphor[row]) for row in range(8))
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(torch.autograd.grad(ours, logits), torch.autograd.grad(expected, logits))


def task(cue):
    """Documents with two mentions. Each has a twin that differs in the cue alone, and in whether the two corefer."""
    for linked, *colours in product([True, False], *[["red", "blue"]] * 3):
        slots = dict(zip(("before", "word", "after"), colours, strict=True))
        slots[cue] = "red" if linked else "blue"
        gap = ["and"] * (30 if cue == "distance" and not linked else 10)  # further than any window reaches
        tokens = ["box", *gap, slots["before"], "box", slots["word"], "box", slots["after"], "."]
        first, second = (0, 1), (len(gap) + 2, len(gap) + 5)
        types = {second: ("thing",)} if cue == "type" and linked else {}
        document = Document("d", tuple(tokens), (len(tokens),), entity_types=types)
        yield document.with_clusters([[first, second]] if linked else [[first], [second]])


def accuracy(job, architecture, cue):
    network, documents = network_of(architecture, ("thing",)), list(task(cue))
    if architecture.recipe == "proposed":
        torch.nn.init.zeros_(network.linker.final[-1].bias)  # here half of the pairs corefer
    objective = Objective(network, ENGLISH, job.candidates, job.training)
    examples = [versions[0] for versions in make_examples(documents, "gold", job.training, ENGLISH)]
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01, fused=True)
    for _ in range(40):
        optimizer.zero_grad()
        sum(objective(examples).values()).backward()
        optimizer.step()
    return np.mean([(scores_of(network, one).logits[1, 0].item() > 0) == (len(one.clusters) == 1) for one in documents])


@pytest.mark.parametrize(
    ("group", "cue"),
    [
        ("words", "word"),
        ("context", "before"),
        ("context", "after"),
        ("mention_features", "type"),
        ("pair_features", "distance"),
    ],
)
def test_each_input_group_solves_a_task_that_the_others_cannot(window, group, cue):
    assert accuracy(window, window.model, cue) == 1
    assert accuracy(window, replace(window.model, **{group: False}), cue) == 0.5


@pytest.mark.parametrize("cue", ["word", "before", "after", "type", "distance"])
def test_the_dilated_cnn_solves_each_task(dilated, cue):
    assert accuracy(dilated, dilated.model, cue) == 1


@pytest.mark.parametrize("family", ["window", "dilated"])
def test_every_weight_bears_on_the_loss(request, family):
    job = request.getfixturevalue(family)
    tasks = ("detect", "singletons", "link") if family == "dilated" else ("link",)
    network = Network(Blueprint(job.model, tasks, (), ()), TABLE)
    text = parse_marked(TEXT, "en")
    [examples] = make_examples(
        [text.with_clusters([text.mentions[::2], text.mentions[1::2]])], "gold", job.training, ENGLISH
    )
    sum(Objective(network, ENGLISH, job.candidates, job.training)(examples).values()).backward()
    assert [
        name for name, weights in network.named_parameters() if weights.grad is None or not weights.grad.any()
    ] == []


@pytest.mark.parametrize("family", ["window", "dilated"])
def test_every_listed_feature_bears_on_the_scores(request, monkeypatch, family):
    architecture = request.getfixturevalue(family).model
    network, text, columns = network_of(architecture), parse_marked(TEXT, "en"), Columns.of
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    expected, changed = scores_of(network, text).logits, {}

    def with_another_value(features, items):
        found = columns(features, items)
        if features.names == changed["group"]:
            values = found.column(changed["name"])
            values.copy_((values + 1) % features.sizes.get(changed["name"], 2))
        return found

    monkeypatch.setattr(Columns, "of", with_another_value)
    for group in architecture.features.keys() - {"detection"}:
        for name in architecture.features[group]:
            changed.update(group=architecture.features[group], name=name)
            assert not torch.allclose(scores_of(network, text).logits, expected), name


def test_nested_inputs_move_to_the_device_whole(dilated):
    words = Words([parse_marked(TEXT, "en")], ENGLISH)
    inputs = moved({"all": [network_of(dilated.model).encoder.inputs(words, slice(0, 3))]}, torch.device("meta"))
    [own] = inputs["all"]
    assert own.form.is_meta and own.layout.occurrences.rows.is_meta and own.context.column("quoted").is_meta
