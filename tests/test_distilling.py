import json
import random

import numpy as np
import pytest
import torch
from distributed import LocalCluster
from helpers import SMALL_DILATED, train_sample
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import coref_cnn
from coref_cnn.clustering import Links
from coref_cnn.clustering.choice import paper_settings
from coref_cnn.common.errors import CorefError
from coref_cnn.config.launch import compose
from coref_cnn.config.settings import TrainJob
from coref_cnn.corpora import NAMED, load_corpus, read_unlabelled
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.corpora.texts import TEXTS
from coref_cnn.distilling import teacher
from coref_cnn.distilling.hard_cases import HardCases
from coref_cnn.distilling.lexicon import taught_table
from coref_cnn.distilling.passages import HeldOut, passages
from coref_cnn.distilling.shards import Lesson, Shard, pack
from coref_cnn.languages import ENGLISH, INDONESIAN
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.nn.parts import ParameterGroup
from coref_cnn.resolving.decoding import Scored
from coref_cnn.training import batches
from coref_cnn.training.examples import STATE_SCALE, Example, Labels
from coref_cnn.training.optimizer import Optimizer, hidden_matrices

TEXT = [document.text for document in NAMED["sample"]()["train"]]


def lesson(marked, language="en"):
    document = parse_marked(marked, language)
    labels = Labels.of(document)
    return Lesson(document.without_annotation(), labels, labels.target, np.zeros(len(labels.start)))


def shard_of(file, lessons, states=None):
    tokens = sum(len(one.document.tokens) for one in lessons)
    file.write_bytes(pack(lessons, np.zeros((tokens, 4)) if states is None else states))
    return Shard(file)


def label(cache, texts, *overrides, conventions=None):
    own = teacher.Teacher("id", compose(overrides, TrainJob).distillation, "id", cache, "cpu")
    try:
        return list(own.label(texts, conventions))
    finally:
        own.close()


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(teacher, "_SHARD_CHARACTERS", 1500)


@given(st.lists(st.text("ab é\n:.", min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_a_shard_gives_back_its_texts_and_states(tmp_path, texts):
    lessons = [lesson(f"[Ann]p1 said [she]p1 wrote {text}") for text in texts]
    states = np.random.default_rng(0).normal(size=(sum(len(one.document.tokens) for one in lessons), 3))
    examples = shard_of(tmp_path / "shard", lessons, states).examples(random.Random(0))
    for example, one in zip(examples, lessons, strict=True):
        assert example.document == one.document
        assert (example.document.offsets == one.document.offsets).all()
        assert (example.labels.start.tolist(), example.labels.target.tolist()) == ([0, 2], [0, 0])
    read = np.concatenate([example.teacher_states for example in examples]) / STATE_SCALE
    assert np.abs(read - states).max() <= 0.5 / STATE_SCALE


def test_a_teachers_doubt_between_two_entities_is_kept(tmp_path):
    document = tokenize("Ann Ann Sue she", ENGLISH)
    links = Links(4, [1, 3, 3, 3], [0, 0, 1, 2], [0.99, 0.75, 0.75, 0.75])  # odds of 6 for Ann, 3 for Sue, 1 for none
    spans = np.array([[token, token + 1] for token in range(4)])
    scored = Scored(document, "en", False, spans, np.ones(4), np.ones(4), None, None, links, {})
    taught = teacher.lesson_of(scored, paper_settings("best_first", 0.8))
    assert taught.labels.is_anaphor == pytest.approx([0, 0.99, 0, 0.9])
    examples = shard_of(tmp_path / "shard", [taught] * 600).examples(random.Random(0))
    targets = [example.labels.target[3] for example in examples]
    assert (targets.count(0), targets.count(2)) == (pytest.approx(400, abs=35), pytest.approx(200, abs=35))


def test_labelling_resumes_and_redoes_only_what_is_missing(tmp_path, small_shards, monkeypatch):
    shards = label(tmp_path, TEXT)
    assert len(shards) > 3
    assert [one.document.text for shard in shards for one in shard.lessons()] == TEXT
    lost = shards[2].file.read_bytes()
    shards[2].file.unlink()
    calls, original = [], teacher.label_texts
    monkeypatch.setattr(teacher, "label_texts", lambda texts, **how: calls.append(texts) or original(texts, **how))
    assert label(tmp_path, TEXT)[2].file.read_bytes() == lost
    assert len(calls) == 1
    shards[0].file.write_bytes(lost[:100])
    with pytest.raises(CorefError, match=f"{shards[0].file.name} is damaged"):
        label(tmp_path, TEXT)


def test_a_cluster_labels_as_one_process_does(tmp_path, small_shards):
    alone = label(tmp_path / "alone", TEXT)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        spread = label(tmp_path / "spread", TEXT, f"distillation.scheduler='{cluster.scheduler_address}'")
    assert [shard.file.read_bytes() for shard in spread] == [shard.file.read_bytes() for shard in alone]


def test_an_epoch_meets_every_text_once_and_opens_few_shards_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_OPEN_SHARDS", 2)
    shards = [shard_of(tmp_path / str(n), [lesson(f"[Ann]p1 saw {n} {m}") for m in range(3)]) for n in range(6)]
    gold = [[Example(one.document, one.labels)] for n in range(5) for one in [lesson(f"[Sue]p1 saw {n}")]]
    opened, read = [], Shard.examples
    monkeypatch.setattr(Shard, "examples", lambda shard, rng: opened.append(shard) or read(shard, rng))
    epoch = iter(batches.epoch_batches(gold, shards, 1, 10, random.Random(0)))
    first = next(epoch)
    assert len(opened) == 2
    groups, shares = zip(first, *epoch, strict=True)
    texts = [example.document.text for group in groups for example in group]
    assert len(texts) == len(set(texts)) == 6 * 3 + 5
    assert (list(shares), shares[-1]) == (sorted(set(shares)), 1)


def test_passages_leave_out_what_is_scored_and_what_has_few_pronouns():
    scored = "The council of the old town met on Monday to discuss the bridge over the river"
    texts = [f"She wrote: {scored.upper()}, and left.", "She kept her word.", "Rain fell on the hills."]
    documents, held_out = [tokenize(text, ENGLISH) for text in texts], HeldOut([tokenize(scored, ENGLISH)])
    assert list(passages(documents, ENGLISH, held_out, 0)) == texts[1:]
    assert list(passages(documents, ENGLISH, held_out, 5)) == texts[1:2]
    long = " ".join(f"Sentence {number} is here." for number in range(300))
    parts = list(passages([tokenize(long, ENGLISH)], ENGLISH, held_out, 0))
    assert (len(parts), " ".join(parts)) == (3, long)


def variants(marked, cast, language=ENGLISH):
    cases = HardCases(language)
    for text in cast:
        cases.learn(lesson(text, language.code))
    return set(cases.make(lesson(marked, language.code), 5000, random.Random(0)))


def test_hard_cases_move_the_antecedent_and_stay_grammatical():
    cast = ["[Omar]p1 mended the fence. [He]p1 slept.", "[The nurse]p1 said [she]p1 knew the way."]
    made = variants("[Ann's]p1 call woke [Tom]p2. [He]p2 thanked [her]p1 for [her]p1 help.", cast)
    assert {
        "Tom's call woke Ann. He thanked her for her help.",
        "Omar's call woke Tom. He thanked him for his help.",
        "Ann's call woke the nurse. She thanked her for her help.",
        "Omar's call woke the nurse. He thanked her for her help.",
        "Ann's call woke Tom. Omar mended the fence. He thanked her for her help.",
        "Ann's call woke Tom in front of Omar. He thanked her for her help.",
        'Ann\'s call woke Tom. "He thanked her for her help," Omar said.',
        "tom's call woke ann. he thanked her for her help.",
    } <= made
    assert not variants("[Ann]p1 woke [Tom]p2.", cast)
    made = variants("[Sari]p1 datang. [Ia]p1 lelah.", ["[Budi]p1 bilang [ia]p1 lapar."], INDONESIAN)
    assert {"Menurut Budi, Sari datang. Ia lelah.", 'Sari datang. "Ia lelah," kata Budi.'} <= made


@pytest.fixture
def pretrained(tmp_path):
    """The two files of a transformer with RoBERTa's kind of tokenizer."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.train_from_iterator(TEXT, trainers.BpeTrainer(vocab_size=400, special_tokens=["<unk>"]))
    folder = tmp_path / "pretrained"
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    vectors = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 24)).astype(np.float32)
    save_file({"word_embeddings.weight": vectors}, folder / "model.safetensors")
    return folder


def test_a_taught_table_groups_the_words_that_the_teacher_treats_alike(tmp_path, pretrained):
    words = ["bibi", "nenek", "paman", "kakek"]
    states = np.tile([[1.0, 0], [1, 0], [-1, 0], [-1, 0]], (3, 1))
    shard = shard_of(tmp_path / "shard", [lesson(" ".join(words), "id")] * 3, states)
    table = taught_table(
        [shard], compose(["vectors=teacher", f"vectors.path={pretrained}", "vectors.dimension=3"], TrainJob).vectors
    )
    rows, sizes = table.lookup(words)
    assert sizes.tolist() == [1] * 4
    aunt, grandmother, uncle, grandfather = np.sign(table.codes[rows, -1])
    assert aunt == grandmother == -uncle == -grandfather != 0
    assert 0 not in table.rows("kakekku")


def test_a_student_with_every_aid_trains_and_loads(tmp_path, pretrained):
    settings = "vectors=teacher vectors.dimension=18 distillation.hard_cases=1 training.optimizer=muon"
    student = (
        *SMALL_DILATED,
        "mentions=predicted",
        "training.epochs=2",
        "training.pronoun_weight=1",
        f"vectors.path={pretrained}",
        *settings.split(),
    )
    with pytest.raises(CorefError, match="vectors=teacher needs"):
        train_sample(tmp_path / "run", *student)
    train_sample(tmp_path / "run", *student, "distillation.teacher=id", f"distillation.cache={tmp_path / 'cache'}")
    plain, hard = sorted(
        (Shard(file) for file in (tmp_path / "cache").iterdir()), key=lambda shard: shard.file.stat().st_mtime_ns
    )
    assert {one.document.text for one in plain.lessons()} < set(TEXT)
    assert {one.document.text for one in hard.lessons()}.isdisjoint(TEXT)
    assert coref_cnn.load(tmp_path / "run").model.linker.table.dimension == 18
    assert json.loads((tmp_path / "run/settings.json").read_text())["training.optimizer"] == "muon"


def test_muon_moves_a_convolution_as_it_moves_the_same_matrix():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(32, 32, (1, 3)).to(memory_format=torch.channels_last)
    layer.weight.grad = torch.randn_like(layer.weight)
    matrix = layer.weight.detach().reshape(32, -1).clone()
    matrix.grad = layer.weight.grad.reshape(32, -1)
    settings = compose([], TrainJob).training
    torch.optim.Muon([matrix], lr=0.1, weight_decay=settings.weight_decay, adjust_lr_fn="match_rms_adamw").step()
    weights = list(layer.parameters())
    Optimizer([ParameterGroup(weights, 0.2)], hidden_matrices(layer, weights), settings).step(0.5)
    assert torch.allclose(layer.weight.reshape(32, -1), matrix, atol=2e-3)


@pytest.mark.parametrize(
    ("name", "count"),
    [("en-news", 295), ("en-tales", 276), ("en-novels", 6), ("en-meetings", 58), ("en-wiki", 1092), ("id-news", 1169)],
)
def test_public_texts_are_read_without_their_markup(corpus, name, count):
    corpus("en-wiki")
    texts = [text for _, text in TEXTS[name]()]
    assert len(texts) == count
    assert not any(mark in text for text in texts for mark in ("<doc id", "{vocalsound}", "*** START"))


def test_a_corpus_without_other_splits_keeps_a_fifth_unread(corpus):
    corpus("indocoref")
    dev = load_corpus(compose(["data=indocoref", "data.dev_fraction=0.2"], TrainJob).data, "id").splits["dev"]
    read = {document.key for document in read_unlabelled("indocoref", "id")}
    assert (len(read), read & {document.key for document in dev}) == (159 - len(dev), set())


def test_a_share_of_the_shards_follows_another_convention(tmp_path, small_shards):
    shards = label(tmp_path, TEXT * 3, conventions={"coin": 0.5})
    assert {example.convention for shard in shards for example in shard.examples(random.Random(0))} == {"", "coin"}
    with pytest.raises(CorefError, match="has not learned gum"):
        label(tmp_path, TEXT, "+distillation.conventions.gum=0.5")
