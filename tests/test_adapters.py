import copy
import json
import pickle
import shutil

import numpy as np
import pytest
import torch
from helpers import train_sample
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForMaskedLM,
    PreTrainedTokenizerFast,
    XLMRobertaConfig,
    XLMRobertaModel,
)

import coref_cnn
from coref_cnn.common.document import Document
from coref_cnn.common.errors import CorefError
from coref_cnn.features.pieces import PieceCutter
from coref_cnn.features.words import Words
from coref_cnn.languages import INDONESIAN
from coref_cnn.languages.tokenizer import tokenize
from coref_cnn.nn import transformer
from coref_cnn.nn.adapter import AdaptedLinear
from coref_cnn.nn.bert import attend
from coref_cnn.nn.int8 import Int8Linear, has_int8, quantize

TEXT = "Sari menjual sepedanya. Ia butuh uang, kata Sari."
PIECES = ["<s>", "<pad>", "</s>", "<unk>", "▁", "§", "nya", "▁nya", "▁buku", *"abcdefghijklmnopqrstuvwxyzSI.,"]
MARKS = (0, 2, 1, 3)


def tokenizer():
    built = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=3))
    built.pre_tokenizer = pre_tokenizers.Metaspace()
    return built


@pytest.fixture(scope="module")
def adapter(tmp_path_factory):
    """The folder that holds a tiny encoder, and a run that adapted it."""
    folder = tmp_path_factory.mktemp("adapter")
    marks = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer(), **marks).save_pretrained(folder / "encoder")
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    config = XLMRobertaConfig(vocab_size=len(PIECES), max_position_embeddings=130, initializer_range=0.1, **sizes)
    XLMRobertaModel(config).save_pretrained(folder / "encoder")
    model = [f"transformer={folder / 'encoder'}", "layers=2", "frozen_layers=1", "adapter_rank=2", "channels=32"]
    train_sample(folder / "run", "model=transformer", *(f"model.{item}" for item in model), "training.epochs=2")
    return folder


def probabilities(resolver, others=()):
    record = {"text": TEXT, "mentions": [(0, 4), (19, 22), (24, 26), (44, 48)]}
    *_, result = resolver.resolve_many([*others, record], given_mentions=True, threshold=0)
    return [link.probability for link in result.links]


def test_the_folder_leaves_the_encoder_out_and_checks_it(adapter, tmp_path):
    model = shutil.copytree(adapter / "run/model", tmp_path / "model")
    assert {file.name for file in model.iterdir()} == {"model.json", "network-0.safetensors", "transformer-0.json"}
    resolver = coref_cnn.load(model, "cpu")
    saved = [name for name in resolver.model.linker.own_weights() if ".transformer.model." in name]
    assert len(saved) == 12 and all(".layer.1." in name and name.endswith(("up", "down")) for name in saved)

    moved = shutil.copytree(adapter / "encoder", tmp_path / "moved", ignore=shutil.ignore_patterns("*config.json"))
    elsewhere = coref_cnn.load(model, "cpu", encoder=moved)
    assert probabilities(elsewhere) == probabilities(resolver) != []
    pickled = pickle.dumps(elsewhere)
    for name in ("tokenizer.json", "model.safetensors"):
        with (moved / name).open("ab") as file:
            file.write(b" ")
        with pytest.raises(CorefError, match=f"{name} is not the file .* checksum differs"):
            pickle.loads(pickled)
    with pytest.raises(CorefError, match=r"model\.safetensors: no such file"):
        coref_cnn.load(model, encoder=tmp_path)


def test_without_the_network_or_the_extra_the_error_says_what_to_do(adapter, tmp_path, monkeypatch):
    from zlib import crc32

    model = shutil.copytree(adapter / "run/model", tmp_path / "model")
    record, manifest = (json.loads((model / name).read_text()) for name in ("transformer-0.json", "model.json"))
    record["pin"] |= {"name": "owner/encoder", "revision": "a" * 40}
    manifest["checksums"]["transformer-0.json"] = crc32(json.dumps(record).encode())
    (model / "transformer-0.json").write_text(json.dumps(record))
    (model / "model.json").write_text(json.dumps(manifest))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(CorefError, match=r"cannot download.*owner/encoder/tree/a{40} in a folder.*--encoder"):
        coref_cnn.load(model)
    monkeypatch.setattr("coref_cnn.common.errors.find_spec", lambda name: None)
    with pytest.raises(CorefError, match="'transformer' extra"):
        coref_cnn.load(model)


def test_a_plain_processor_and_a_batch_give_nearly_the_same_links(adapter, monkeypatch):
    resolver = coref_cnn.load(adapter / "run", "cpu")
    alone = probabilities(resolver)
    others = [{"text": "Budi tidur. " * size, "mentions": []} for size in (1, 40)]
    assert probabilities(resolver, others) == pytest.approx(alone, abs=1e-3)
    monkeypatch.setattr(transformer, "has_int8", lambda: False)
    monkeypatch.setattr(transformer, "has_bfloat16", lambda device: False)
    plain = coref_cnn.load(adapter / "run", "cpu")
    assert {weights.dtype for weights in plain.model.linker.parameters()} == {torch.float32}
    assert probabilities(plain) == pytest.approx(alone, abs=0.01)


@torch.no_grad()
def test_windows_end_to_end_equal_the_encoder_on_each(adapter):
    settings = transformer.TransformerSettings(str(adapter / "encoder"), 2, 1, 2, True)
    ours = transformer.TransformerWords(settings, 32, None).eval()
    theirs = AutoModel.from_pretrained(adapter / "encoder", num_hidden_layers=2).eval()
    windows = [np.random.default_rng(size).integers(4, len(PIECES), size) for size in (5, 100, 18)]
    expected = torch.cat([theirs(torch.tensor(window)[None]).last_hidden_state[0] for window in windows])
    assert torch.allclose(ours._encode(ours._call(windows)), expected, atol=1e-4)
    if transformer.has_bfloat16("cpu"):
        ours.model.bfloat16()
        assert torch.allclose(ours._encode(ours._call(windows)).float(), expected, atol=0.1)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("bert", {}),
        ("roberta", {}),
        ("electra", {"embedding_size": 32}),
        ("bert", {"hidden_act": "relu"}),
        ("modernbert", {}),
    ],
)
def test_other_encoders_learn_and_resolve_as_their_own_class_reads(adapter, tmp_path, kind, options):
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    marks = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(PIECES), initializer_range=0.1, **sizes, **marks, **options)
    torch.manual_seed(0)
    folder = shutil.copytree(adapter / "encoder", tmp_path / "encoder")
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    theirs = AutoModel.from_pretrained(folder).eval()
    if kind == "bert":  # as the first models name them
        file = folder / "model.safetensors"
        weights = {name.replace("Norm.weight", "Norm.gamma"): rows.clone() for name, rows in load_file(file).items()}
        save_file(weights, tmp_path / "old", {"format": "pt"})
        (tmp_path / "old").replace(file)
    ours = transformer.TransformerWords(transformer.TransformerSettings(str(folder), None, 1, 2, True), 32, None).eval()
    window = np.random.default_rng(0).integers(4, len(PIECES), 70)
    expected, call = theirs(torch.tensor(window)[None]).last_hidden_state[0], ours._call([window])
    assert torch.allclose(ours._encode(call), expected, atol=1e-4)
    ours.settle(training=True)
    ours._encode(call)[:, 0].sum().backward()
    assert all(weights.grad.any() for name, weights in ours.named_parameters() if name.endswith(".up"))
    ours.settle(training=False)
    with torch.inference_mode():
        assert (ours._encode(call) - expected).std() < 0.05 * expected.std()


def test_an_adapter_adds_twice_its_product_before_and_after_merging():
    torch.manual_seed(0)
    layer, inputs = AdaptedLinear(torch.nn.Linear(6, 4), rank=2), torch.randn(1, 3, 6)
    assert layer(inputs).equal(layer.base(inputs))
    torch.nn.init.normal_(layer.up)
    expected = layer.base(inputs) + 2 * inputs @ layer.down.T @ layer.up.T
    for _ in range(3):
        assert torch.allclose(layer(inputs), expected, atol=1e-5)
        layer.merge()


@pytest.mark.parametrize("offset", [0, 30, -30])
@torch.no_grad()
def test_attention_in_bfloat16_survives_logits_of_any_size(offset):
    query, key, value = torch.randn(3, 2, 80, 16, generator=torch.Generator().manual_seed(0)).bfloat16()
    query[..., 0], key[..., 0] = offset, 16  # moves every logit by four times the offset
    expected = attend(query.float(), key.float(), value.float())
    assert (attend(query, key, value) - expected).std() < (0.2 if offset else 0.02) * expected.std()


@pytest.mark.skipif(not has_int8(), reason="the processor lacks the instructions")
def test_int8_survives_a_great_channel_and_ignores_the_batch():
    torch.manual_seed(0)
    exact, inputs = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(80, 64)
    inputs[:, 7] += 100
    inputs, fast = inputs.bfloat16(), copy.deepcopy(exact)
    exact.bfloat16().float()
    quantize(fast.bfloat16(), lambda: fast(inputs[:40]))
    expected, found = exact(inputs[40:].float()), fast(inputs[40:])
    assert isinstance(fast[0], Int8Linear)
    assert (found - expected).std() < 0.06 * expected.std(dim=0).mean()
    assert fast(inputs[40:64]).equal(found[:24])


def test_text_is_cut_as_it_was_typed():
    def pieces(text, spacing):
        words = Words([tokenize(text, INDONESIAN)], INDONESIAN)
        (window,) = PieceCutter(tokenizer(), MARKS, 100, spacing).cut(words, slice(0, len(words))).windows
        return " ".join(PIECES[piece] for piece in window)

    assert pieces("buku\n\nbukunya , nya.", True) == "<s> ▁buku </s> ▁buku nya , ▁nya . </s>"
    assert pieces("bukunya.", False) == "<s> ▁buku ▁nya ▁ . </s>"


@given(st.lists(st.lists(st.text("ab,é", min_size=1, max_size=12), min_size=1, max_size=30), min_size=1, max_size=3))
def test_every_token_finds_its_own_pieces_in_the_windows(texts):
    words = Words([Document.from_sentences("d", [tokens[:2], tokens[2:]]) for tokens in texts], INDONESIAN)
    cutter = PieceCutter(tokenizer(), MARKS, 20, True)
    windows, rows, counts = cutter.cut(words, slice(0, len(words)))
    wanted = list(map(cutter.of_token, words.tokens, words.attached.tolist()))
    assert [part.tolist() for part in np.split(np.concatenate(windows)[rows], counts.cumsum()[:-1])] == wanted
    assert max(map(len, windows)) <= 22
