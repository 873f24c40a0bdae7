import json
import pickle
import shutil
from dataclasses import replace
from itertools import count, islice

import pytest
import spacy
import torch
from helpers import DATA, ROOT, python, texts_of
from hypothesis import given
from hypothesis import strategies as st

import coref_cnn
from coref_cnn import CorefError, Result
from coref_cnn.corpora import NAMED
from coref_cnn.features.forms import describe
from coref_cnn.formats import read_documents

INDONESIAN = "Sari Wulandari membuka toko roti di Bandung. Ia menjual sepedanya untuk modal. Kini Sari senang."
ENGLISH = (
    "Mira Chen opened a bakery in Leeds. She sold her bike to pay for it. The bakery is busy now, and Mira is happy."
)


def entity_of(result, text):
    return next(
        [mention.text for mention in cluster] for cluster in result.clusters if any(m.text == text for m in cluster)
    )


def test_the_shipped_models_resolve_plain_cases(indonesian, english):
    assert entity_of(indonesian.resolve(INDONESIAN), "Ia") == ["Sari Wulandari", "Ia", "nya", "Sari"]
    assert entity_of(english.resolve(ENGLISH), "She") == ["Mira Chen", "She", "her", "Mira"]
    assert texts_of(english.resolve("Mira sold her bike. I thanked her.").clusters) == [["Mira", "her", "her"]]


@pytest.mark.parametrize("name", ["id", "en"])
def test_shipped_models_are_small(name):
    assert sum(file.stat().st_size for file in (ROOT / "checkpoints" / name).iterdir()) < 16_000_000


def test_every_prefix_gives_a_valid_result(indonesian):
    for text in ["", " \n", "Dia", "?!"]:
        assert indonesian.resolve(text).clusters == []
    prefixes = [INDONESIAN[:end] for end in range(len(INDONESIAN))]
    assert [result.text for result in indonesian.resolve_many(prefixes)] == prefixes


@given(
    st.lists(
        st.sampled_from(
            ["Rene\u0301", "She", "her", "  ", " ", "\r\n", "😀", "“", "”", ".", "saw", "the dog", "\ud800"]
        )
    ).map("".join)
)
def test_offsets_point_into_the_given_text(english, text):
    result = english.resolve(text, singletons=True)
    assert all(text[mention.start : mention.end] == mention.text for cluster in result.clusters for mention in cluster)


@pytest.mark.parametrize("language", ["id", "en"])
def test_names_link_across_ten_thousand_words(indonesian, english, language):
    resolver, first, filler, last = {
        "id": (
            indonesian,
            "{} adalah seorang penulis.",
            "Hujan turun dan angin bertiup kencang. ",
            "Akhirnya {} pulang ke desa.",
        ),
        "en": (english, "{} is a writer.", "Rain fell and the wind blew hard. ", "At last {} went home."),
    }[language]
    text = f"{first}\n\n{filler * 1700}\n\n{last}".format(*["Hartono Wijaya"] * 2)
    assert entity_of(resolver.resolve(text), "Hartono Wijaya").count("Hartono Wijaya") == 2


def test_given_tokens_and_mentions_are_used_as_given(english):
    result = english.resolve(
        [["New York", "grew", "."], ["It", "is", "big"]], mentions=[(0, 1), (3, 4)], singletons=True
    )
    assert result.document.tokens[0] == "New York"
    assert texts_of(result.clusters) == [["New York", "It"]]
    assert result.to_dict()["clusters"] == [[[0, 0], [3, 3]]]
    assert texts_of(english.resolve("Anna's here.", mentions=[(0, 3)], singletons=True).clusters) == [["Ann"]]


def test_speakers_tell_two_people_apart(english):
    def entities(*speakers):
        return english.resolve(
            [["I", "cooked", "."], ["I", "ate", "."]], speakers=speakers, singletons=True
        ).token_clusters

    assert entities("A", "B") == entities("Zed", "I") == [[(0, 1)], [(3, 4)]]
    assert entities("A", "A") == [[(0, 1), (3, 4)]]


def test_alone_and_in_a_batch_are_the_same(indonesian):
    texts = [document.text for document in NAMED["sample"]()["train"]] + ["", " ".join([INDONESIAN] * 120), INDONESIAN]
    assert [result.clusters for result in indonesian.resolve_many(texts)] == [
        indonesian.resolve(text).clusters for text in texts
    ]


def test_stripping_gold_annotation_changes_no_prediction(english, corpus):
    [annotated] = read_documents(corpus("gum/dep/GUM_bio_byron.conllu"))
    assert annotated.entity_types and annotated.tags
    assert english.resolve(annotated).links == english.resolve(annotated.without_annotation()).links


def test_gold_spans_do_not_reach_the_tokenizer(english):
    assert english.resolve({"text": ENGLISH, "clusters": [[[0, 2], [37, 39]]]}) == english.resolve(ENGLISH)


def test_given_mentions_do_not_reveal_their_chains(indonesian):
    [annotated, *_] = NAMED["sample"]()["train"]
    apart = replace(annotated, clusters=tuple((span,) for span in annotated.mentions))
    first, second = indonesian.resolve_many([annotated, apart], given_mentions=True)
    assert first.clusters == second.clusters != []


def test_streams_are_lazy_and_caches_bounded(english):
    results = english.resolve_many(f"Word{number} fell." for number in count())
    assert len(list(islice(results, 300))) == 300
    assert describe.cache_info().maxsize and english.model.linker.table.rows.cache_info().maxsize


def test_links_have_probabilities_and_runners_up(english):
    result = english.resolve(ENGLISH)
    assert len(result.links) == sum(len(cluster) - 1 for cluster in result.clusters)
    assert all(0 < link.probability <= 1 for link in result.links)
    others = [link.probability for link in result.runners_up(result.clusters[0][-1])]
    assert others and others == sorted(others, reverse=True)


def test_a_higher_threshold_never_adds_a_link(indonesian):
    text = " ".join(document.text for document in NAMED["sample"]()["train"])
    low, high = ({link[:2] for link in indonesian.resolve(text, threshold=threshold).links} for threshold in (0.3, 0.8))
    assert high < low


def test_clusterers_can_be_chosen(english):
    assert len(english.resolve(ENGLISH, clusterer="aggressive_merge").links) > len(english.resolve(ENGLISH).links)
    for options in ({"clusterer": "nearest"}, {"clusterer": "supp_bf_2"}, {"threshold": 2}, {"mentions": [(0, 999)]}):
        with pytest.raises(CorefError):
            english.resolve(ENGLISH, **options)


@pytest.mark.parametrize("text", [ENGLISH, [ENGLISH.replace(".", " .").split()], ""])
def test_results_survive_json_and_pickle(english, text):
    result = english.resolve(text)
    for copy in (Result.from_json(result.to_json()), pickle.loads(pickle.dumps(result))):
        assert copy == result and copy.clusters == result.clusters and copy.to_json() == result.to_json()
        assert copy.resolved_text() == result.resolved_text()


def test_importing_is_silent_and_light():
    done = python(
        "-c", "import sys, logging, coref_cnn; assert 'torch' not in sys.modules and not logging.root.handlers"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_model_saved_in_format_1_still_loads():
    """tests/data/model-v1 is never rebuilt: it stands for the folders that users have."""
    expected = json.loads((DATA / "model-v1.json").read_text())
    result = coref_cnn.load(DATA / "model-v1", "cpu").resolve(expected["text"])
    assert result.to_dict()["clusters"] == expected["clusters"] != []
    assert [link.probability for link in result.links] == pytest.approx(
        [link["probability"] for link in expected["links"]], abs=1e-3
    )


@pytest.mark.parametrize("damage", ["truncate", "delete", "flip"])
def test_a_damaged_model_is_named(tmp_path, damage):
    for index, name in enumerate(path.name for path in (DATA / "model-v1").iterdir()):
        file = shutil.copytree(DATA / "model-v1", tmp_path / str(index)) / name
        data = file.read_bytes()
        file.write_bytes(data[: len(data) // 2] if damage == "truncate" else data[:-2] + b"\x01\x01")
        if damage == "delete":
            file.unlink()
        with pytest.raises(CorefError, match=name):
            coref_cnn.load(file.parent)


def test_a_newer_format_is_refused(tmp_path):
    manifest = shutil.copytree(DATA / "model-v1", tmp_path / "model") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(CorefError, match="format version 99"):
        coref_cnn.load(manifest.parent)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
def test_cuda_gives_the_same_clusters(english):
    assert coref_cnn.load("en", "cuda").resolve(ENGLISH).clusters == english.resolve(ENGLISH).clusters


def test_spacy_component(tmp_path):
    nlp = spacy.blank("id")
    nlp.add_pipe("coref_cnn")
    doc, empty = nlp.pipe([INDONESIAN, ""])
    group = doc.spans["coref_clusters_1"]
    assert [(span.text, span.label_) for span in group] == [
        ("Sari Wulandari", ""),
        ("Ia", ""),
        ("sepedanya", "PARTIAL"),
        ("Sari", ""),
    ]
    assert INDONESIAN[slice(*group.attrs["characters"][2])] == "nya"
    assert not empty.spans
    assert list(spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(INDONESIAN).to_bytes()).spans) == list(doc.spans)


def test_a_missing_extra_is_named():
    done = python("-c", "import sys; sys.modules['spacy'] = None; import coref_cnn.spacy_component")
    assert 'pip install ".[spacy]"' in done.stderr
