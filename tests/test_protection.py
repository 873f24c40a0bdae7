"""Code, addresses, markup, turns and the wrong language, through the shipped models."""

import json
import unicodedata
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from coref_cnn import CorefError, LanguageWarning, Result
from coref_cnn.cli import app
from coref_cnn.languages import get_language
from coref_cnn.languages.characters import clean
from coref_cnn.languages.mismatch import language_verdict
from coref_cnn.languages.protection import protected_tokens
from coref_cnn.languages.tokenizer import tokenize

ENGLISH = get_language("en")
STORY = "Renée Dubois sold the bike.\n\nShe needed money, and her brother had no use for it."
BERITA = "Sari menjual sepedanya kepada seorang teman. Ia tidak punya uang."


def spelled(result):
    return [[clean(mention.text).text.replace("*", "") for mention in cluster] for cluster in result.clusters]


@pytest.mark.parametrize(
    "marked",
    [
        "Run «`it = his(x)`» or «``a ` it``» or «<code>it</code>».",
        "Then:\n«```python\nit = iter(items)\n\nthey = it\n```»\nIt ends.",
        "Then:\r\n«~~~\r\nit = 1\r\n~~~»\r\nIt ends.",
        "Never closed\n«```\nit\n\nits»",
        "Then:\n\n    «it = iter(items)\n    print(it)»\n\nIt ends.",
        "See «docs/it/index.md», «src/it/main», «/etc/it/x», «C:\\his\\it» and «it.py».",
        "Ask «her@it.org» at «https://a.org/it?he=1» or «example.com/it».",
        "Amazon.com asked his/her/their view of Node.js and/or C.",
        "    She left the house (at noon).\n    He stayed.",
        "She left.\n\n~~~\n\nHe stayed.\n\n~~~\n\nIt rained.",
        "``He left,'' she said, ``and it`s late.''",
    ],
)
def test_what_is_protected(marked):
    document = tokenize(marked.replace("«", "").replace("»", ""), ENGLISH)
    found = [token for token, kept in zip(document.tokens, protected_tokens(document, ENGLISH), strict=True) if kept]
    assert "".join(found) == "".join("".join(part.partition("»")[0] for part in marked.split("«")[1:]).split())


@pytest.mark.parametrize(
    "part",
    [
        "docs/it/index.md",
        "src/it/main",
        "docs/it",
        "`it`",
        "\n```\nit = its\n```\n",
        "know-it-all",
        "@it",
        "lim\u200bit",
    ],
)
def test_no_pronoun_is_found_or_replaced_in_code_paths_and_words(english, part):
    before = "The library is small. It is described in "
    result = english.resolve(f"{before}{part} today.", singletons=True)
    assert [m for cluster in result.clusters for m in cluster if m.text.lower() in ("it", "its")] == [(22, 24, "It")]
    assert part in result.resolved_text() and part in result.resolved_text(all_mentions=True)


def test_a_caller_protects_spans(english):
    text = "Mira sold her bike. She needed money."
    assert {"her", "She"} <= {mention.text for mention in english.resolve(text).clusters[0]}
    for result in (english.resolve(text, protect=[(5, 18)]), english.resolve({"text": text, "protect": [[5, 18]]})):
        assert spelled(result) == [["Mira", "She"]]
        assert Result.from_json(result.to_json()).document.protected == ((5, 18),)
    tokens = english.resolve([["Mira", "sold", "her", "bike", "."], ["She", "left", "."]], protect=[(2, 3)])
    assert spelled(tokens) == [["Mira", "She"]] and tokens.to_dict()["protect"] == [[2, 2]]


def test_a_given_mention_in_protected_text_is_not_edited():
    record = {"text": "Mira sold her bike. `She`", "clusters": [[[0, 4], [10, 13], [21, 24]]], "language": "en"}
    assert Result.from_dict(record | {"protect": [[11, 12]]}).resolved_text() == record["text"]


@pytest.mark.parametrize("span", [(3, 2), (-1, 2), (0, 99)])
def test_a_bad_protected_span_is_refused(english, span):
    with pytest.raises(CorefError, match="protect"):
        english.resolve("Mira left.", protect=[span])


@pytest.mark.parametrize(
    "text",
    [
        unicodedata.normalize("NFD", STORY),
        STORY.replace("\n", "\u2028").replace("Dubois", "Du\xadbois").replace("She", "\u200eS\u200bhe"),
        STORY.replace("Dubois", "Du-\nbois").replace("brother", "bro-\r\nther"),
        STORY.replace("Renée Dubois", "**Renée Dubois**").replace("bike", "*bike*").replace("her b", "_her_ b"),
        STORY.replace("Renée Dubois", "[Renée Dubois](https://a.org/it)").replace("She", "> <b>She</b>"),
        STORY.replace("\n\n", "\n\n```\nshe = Ann()\n```\n\n"),
    ],
)
def test_messy_text_gives_the_clusters_of_clean_text(english, text):
    result = english.resolve(text)
    assert spelled(result) == spelled(english.resolve(STORY)) != []
    assert all(text[start:end] == spelling for cluster in result.clusters for start, end, spelling in cluster)


def test_each_i_is_its_speakers(english, indonesian):
    turns = "Ann: I sold my bike.\n**Dr. Li:** I bought my car.\n[10:02] ann: I know."
    chat = "sari: gw jual sepeda\nbudi: saya beli mobil\nsari: aku tahu"
    first, second = (spelled(result) for result in english.resolve_many([turns, "Bo: I left.\nAnn: I stayed."]))
    assert first == [["Ann", "I", "my", "ann", "I"], ["Dr. Li", "I", "my"]]
    assert second == [["Bo", "I"], ["Ann", "I"]]
    assert spelled(indonesian.resolve(chat)) == [["sari", "gw", "sari", "aku"], ["budi", "saya"]]


def test_a_mention_holds_both_marks_or_neither(english):
    assert english.resolve("The **gateway** is fast. It is small.").clusters[0][0].text == "The **gateway**"


@given(
    st.lists(st.sampled_from([*"*_`[#>\n -/", "**", "```", "](a)", "<b>", "</b>", " Ann ", "it", " her ", "\nBo: I"]))
)
def test_any_markup_gives_exact_mentions(english, parts):
    text = "".join(parts)
    result = english.resolve(text, singletons=True)
    assert all(text[start:end] == spelling for cluster in result.clusters for start, end, spelling in cluster)
    assert Result.from_json(result.to_json()).clusters == result.clusters


def test_text_in_another_language_gets_one_warning(english, indonesian):
    with pytest.warns(LanguageWarning, match='Indonesian.*"id"') as caught:
        list(english.resolve_many([STORY, BERITA, BERITA]))
    assert len(caught) == 1
    with pytest.warns(LanguageWarning, match='English.*"en"'):
        indonesian.resolve(STORY)
    with warnings.catch_warnings(action="error"):
        list(indonesian.resolve_many([BERITA, "", "Ia menonton The Lord of the Rings di rumah.", "Bank of America"]))


def test_a_stray_row_gets_no_warning_but_a_run_of_them_does(indonesian):
    with warnings.catch_warnings(action="error"):
        list(indonesian.resolve_many([STORY, BERITA, "", BERITA]))
    with pytest.warns(LanguageWarning):
        list(indonesian.resolve_many([BERITA] * 30 + [STORY] * 11 + [BERITA] * 20))


def test_the_warning_names_a_model_of_the_same_size_or_none():
    assert '"id-large"' in language_verdict(tokenize(BERITA, ENGLISH), ENGLISH, "en-large")
    finnish = tokenize("Hän myi pyöränsä ystävälleen, koska tarvitsi rahaa uuteen asuntoon. " * 10, ENGLISH)
    assert "no shipped model" in language_verdict(finnish, ENGLISH, "en")


def test_the_command_warns_once(tmp_path):
    (tmp_path / "in.jsonl").write_text((json.dumps({"text": BERITA}) + "\n") * 300)
    run = CliRunner().invoke(
        app, ["resolve", "--model", "en", str(tmp_path / "in.jsonl"), "-o", str(tmp_path / "o.jsonl")]
    )
    assert run.exit_code == 0 and run.stderr.count("looks like Indonesian") == 1
