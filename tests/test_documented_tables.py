"""The examples in the manual's tables and running text. What they give is read from the pages.

A row with only a phrase, or without its links, gets them here. A new row fails until it has them too.
"""

import json
import re
from functools import cache

import pytest
from commands import Command, succeed
from helpers import mentions_of, skip_if_offline, texts_of
from manual import stated, table
from test_real_text import as_the_networks_see, read, sentences
from test_resolved_text import result as given_links

import coref_cnn
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.features.sieve import RULES, sure_links
from coref_cnn.languages import get_language
from coref_cnn.languages.characters import clean_word
from coref_cnn.languages.protection import is_part_of_word

ENTITIES, TEXT = "docs/entities.md", "docs/text.md"
SIZES = {"given": None, "fast": "", "large": "-large"}


@pytest.fixture(scope="module")
def shipped():
    @cache
    def load(name):
        try:
            return coref_cnn.load(name, "cpu")
        except coref_cnn.CorefError as error:
            skip_if_offline(str(error))
            raise

    return load


@pytest.fixture(params=SIZES)
def linked(request, shipped):
    """The result for a marked text: with its links given, or as a shipped model finds them, if it does."""

    def resolve(marked, language):
        wanted = given_links(marked, language)
        if request.param == "given":
            return wanted
        found = shipped(name := language + SIZES[request.param]).resolve(wanted.text)
        if not all(any(joins(cluster, chain) for cluster in found.clusters) for chain in wanted.clusters):
            pytest.skip(f"{name} finds {texts_of(found.clusters)} in {wanted.text!r}")
        return found

    return resolve


def joins(cluster, chain):
    """By overlap, so that a mention with the wrong bounds fails its test rather than skipping it."""
    return len(chain) < 2 or all(any(a.start < b.end and b.start < a.end for a in cluster) for b in chain)


def unmarked(marked):
    return re.sub(r"\[|\][polx]?\d?", "", marked)


def case_for(row, cases, matches):
    found = [case for case in cases if matches(case)]
    assert len(found) == 1, f"{row}: this test needs one marked text for {row.cells[0]!r}"
    return found[0]


LINKS = [
    ("en", "[Tono]1 phoned [[his]1 aunt]2. [She]2 laughed."),
    ("en", "[Ann]1 came. [She]1's already paid. [She]1'd need help."),
    ("en", "[Ann]1 came. I told [her]1 Bob left. I gave [her]1 book back."),
    ("en", "[A customer]1 called. [She]1 was angry."),
    ("en", "[The company]1 called. [They]1 are late."),
    ("en", "[A woman in black]1 came. [Her]1 hat fell."),
    ("en", "[The clerk]1 signs [his or her]1 name."),
    ("id", "Polisi menangkap [seorang pria]1. [Ia]1 diam."),
    ("id", "[Tiga tersangka]1 ditangkap. Salah satu[nya]1 guru."),
]


@pytest.mark.parametrize("row", table(ENTITIES, "Text", "Resolved"), ids=str)
def test_resolved_text_given_the_right_link(row, linked):
    text, resolved = row.cells
    language, marked = case_for(row, LINKS, lambda case: unmarked(case[1]).endswith(text))
    expected = unmarked(marked).removesuffix(text) + resolved.replace("…", text.partition(". ")[0] + ".")
    assert linked(marked, language).resolved_text(min_probability=0) == expected, f"{row}: {text}"


@pytest.mark.parametrize(
    ("words", "language", "marked"),
    [
        ("No employee may share his password", "en", "[No employee]1 may share [his]1 password."),
        ("setiap warga", "id", "Besok [setiap warga]1 membawa kartu[nya]1."),
        ("tidak ada siswa", "id", "Kemarin tidak ada [siswa]1 yang membawa buku[nya]1."),
        ("The company called. They want a refund", "en", "[The company]1 called. [They]1 want a refund."),
        ("She's paid", "en", "[Ann]1 came. [She]1's paid."),
        ("they named her champion", "en", "[Ann]1 won, and they named [her]1 champion."),
        ("we served her lunch", "en", "[Ann]1 came, and we served [[her]1 lunch]."),
        ("isn't it?", "en", "[The dog]1 is big, isn't [it]1?"),
        ("them all", "en", "[The cats]1 ran. I fed [them]1 all."),
        ("keduanya", "id", "[Dua tamu]1 datang, dan kedua[nya]1 duduk."),
        ("dialah", "id", "[Budi]1 datang, dan [dia]1lah yang menang."),
        ("rasanya", "id", "Sari membeli [kue]1, dan rasa[nya]1 enak."),
        ("Pasalnya, ", "id", "[Budi]1 terlambat. Pasal[nya]1, jalan macet."),
        ("To wait is hard, and I hate it", "en", "[To wait]1 is hard, and I hate [it]1."),
        ("my sister", "en", '"I met [my sister]1," said Bo. [She]1 waved.'),
        ("Ann Lee is a nurse", "en", "[Ann Lee]1 is [a nurse]1."),
    ],
)
@pytest.mark.parametrize("size", SIZES)
def test_what_stays_as_it_is(words, language, marked, size, shipped):
    """Whatever a model links there."""
    text = unmarked(marked)
    assert stated(ENTITIES, words) in text
    found = given_links(marked, language) if size == "given" else shipped(language + SIZES[size]).resolve(text)
    assert words in found.resolved_text(min_probability=0, all_mentions=True), f"{ENTITIES}: {words}"
    assert found.resolved_text(min_probability=0) == text, f"{ENTITIES}: {words}"


def test_her_duck_is_possessive_only_as_a_mention():
    text = f"Ann came. {stated(ENTITIES, 'I saw her duck')}."
    assert given_links("[Ann]1 came. I saw [her]1 duck.", "en").resolved_text() == text
    assert given_links("[Ann]1 came. I saw [[her]1 duck].", "en").resolved_text() == text.replace("her", "Ann's")


@pytest.mark.parametrize("size", ["", "-large"], ids=["fast", "large"])
def test_the_examples_in_running_text(size, shipped):
    indonesian, english = shipped(f"id{size}"), shipped(f"en{size}")
    stated("docs/resolving.md", '"Sari menjual sepedanya." becomes "Sari menjual sepeda Sari."')
    sari = indonesian.resolve("Sari menjual sepedanya.")
    assert sari.resolved_text() == "Sari menjual sepeda Sari.", "docs/resolving.md"
    assert stated(ENTITIES, "sepedanya [Sari]") in sari.resolved_text(brackets=True)
    assert stated(ENTITIES, "her [Mira]") in english.resolve("Mira sold her bike.").resolved_text(brackets=True)

    nurse = english.resolve(stated(ENTITIES, "Ann came. The nurse sat. She ate") + ".")
    assert nurse.resolved_text(min_probability=0).endswith(("The nurse ate.", "Ann ate.")), ENTITIES

    stated(TEXT, "Ann Lee of **Ann Lee**, and The **gateway**")
    assert texts_of(english.resolve("**Ann Lee** said she left.").clusters) == [["Ann Lee", "she"]], TEXT
    assert texts_of(english.resolve("The **gateway** is fast. It is small.").clusters) == [["The **gateway**", "It"]]
    code = stated(TEXT, "the `load` function")
    assert texts_of(english.resolve(f"I wrote {code}. It is small.").clusters) == [[code, "It"]], TEXT

    tokens = json.loads(stated("docs/python-api.md", '[["New York", "grew", "."]]'))
    assert english.resolve(tokens).document.sentences == [tuple(tokens[0])]


FRAMES = {  # a language, and a text around the mention
    "Gubernur Jawa Timur, Dewi Anggraini": ("id", "[{}]p1, meresmikan taman. [Ia]p1 senang."),
    "Menteri Keuangan Sri Lestari": ("id", "[{}]p1 meresmikan taman. [Ia]p1 senang."),
    "Kombes Pol. Budi Santoso": ("id", "[{}]p1 meresmikan taman. [Ia]p1 senang."),
    "Governor Ann Lee": ("en", "[{}]p1 opened the park. [She]p1 was glad."),
    "Komisi Pemilihan Umum (KPU)": ("id", "[{}]o1 menggelar rapat. Ketua[nya]o1 hadir."),
    "Lia Putri (born 1990), who paints": ("en", "[{}]p1, opened a shop. [She]p1 was glad."),
    "The 401(k) plan": ("en", "[{}]x1 is new. [It]x1 is cheap."),
    "Section 4(b)": ("en", "[{}]x1 is new. [It]x1 is long."),
    "McDonald's": ("en", "[{}]o1 opened a shop. [It]o1 hired a cook."),
    "The **commit-⏎tee**": ("en", "[{}]o1 met. [It]o1 approved the plan."),
    "“Blue Sky”": ("en", "I read [{}]x1 and liked [it]x1."),
}


def names():
    for row in table(ENTITIES, "Mention", "Name"):
        mentions, answer = row.cells[0].split("; "), row.cells[1].partition(". ")[0]
        whole = [re.sub("^The ", "the ", mention) for mention in mentions]
        for mention, name in zip(mentions, whole if answer == "Whole" else answer.split("; "), strict=True):
            yield pytest.param(row, mention, *name.partition(", with the alias ")[::2], id=f"{row} {mention}")


@pytest.mark.parametrize(("row", "mention", "name", "alias"), list(names()))
def test_the_name_of_a_mention(row, mention, name, alias, linked):
    language, frame = FRAMES[case_for(row, FRAMES, mention.__eq__)]
    found = linked(frame.format(mention.replace("⏎", "\n")), language)
    entity = max(found.entities, key=lambda one: len(one.mentions))
    assert (entity.name, entity.aliases) == (name, [alias] if alias else []), f"{row}: {mention}"


def test_without_types_a_title_ends_where_a_later_name_shows():
    stated(ENTITIES, "A model without types needs a later Sri")
    first = "Menteri Keuangan Sri Lestari"
    found = [given_links(f"[{first}]1 datang. [{later}]1 duduk.", "id").entities[0].name for later in ("Sri", "Ia")]
    assert found == ["Sri Lestari", first]


@pytest.mark.parametrize(("language", "name"), [("id", "Pak Budi"), ("en", "Dr. Lee"), ("en", "Mrs. Lee")])
def test_the_titles_that_stay(language, name, linked):
    stated(ENTITIES, "Pak, Dr. and Mrs. stay")
    frame = {"id": "[{}]p1 datang. [Ia]p1 senang.", "en": "[{}]p1 came. [She]p1 was glad."}[language]
    assert linked(frame.format(name), language).entities[0].name == name, ENTITIES


def language_of(example):
    return "id" if re.search("anak|JAKARTA|Baca|Kombes", example) else "en"


def words_of(example):
    return [clean_word(token) for token in read(example.replace("⏎", "\n"), language_of(example)).tokens]


def is_pronoun(text, language):
    document, rules = read(f"See {text} now", language), get_language(language)
    tokens = enumerate(document.tokens)
    return any(rules.pronoun(token) and not is_part_of_word(document, index, rules) for index, token in tokens)


@pytest.mark.parametrize("row", table(TEXT, "In the text", "Read as"), ids=str)
def test_characters_and_words(row):
    examples, answers = row.code
    match row.cells[1].split()[:2]:
        case ["Composed"]:
            assert words_of("Rene\u0301e") == ["Renée"]
        case ["Absent.", _]:
            assert {word for mark in "\u200b\u200d\xad\u200e\ufeff" for word in words_of(f"An{mark}n")} == {"Ann"}
        case ["A", "line"]:
            ends = {"CR": "\r", "CRLF": "\r\n", "VT": "\v", "FF": "\f", "NEL": "\x85"}
            for name in row.cells[0].split(", "):
                end = ends.get(name) or chr(int(name.removeprefix("U+"), 16))
                assert as_the_networks_see(f"- one{end}- two") == as_the_networks_see("- one\n- two"), f"{row}: {name}"
        case ["One", "word,"]:
            assert list(map(words_of, examples)) == [answers], str(row)
        case ["A", "compound"]:
            assert list(map(words_of, examples)) == [words_of(one.replace("⏎", "")) for one in examples], str(row)
        case ["One", "token"]:
            assert list(map(words_of, examples)) == [[one] for one in examples], str(row)
        case ["No", "pronoun"]:
            assert examples and not [one for one in examples if is_pronoun(one, "en")], str(row)
        case ["Pronouns;", _]:
            assert [one for one in (*examples, *answers) if is_pronoun(one, "id")] == examples, str(row)
        case _:
            pytest.fail(f"{row}: this row has no test")


LAYOUTS = {  # `|` is where a sentence must start
    "Paragraphs, list items, table rows and turns": "{0}I met Jo\n|{0}Lee left",
    "Headings": "{}\n|Lee left.",
    "Datelines": "{}|Lee left.",
    "Header lines": "{}\n|Lee left.",
    "Chat": "did you see tom\n|he left early",
}


@pytest.mark.parametrize("row", table(TEXT, "Stands apart", "Examples"), ids=str)
def test_what_stands_apart(row):
    layout = LAYOUTS[case_for(row, LAYOUTS, row.cells[0].__eq__)]
    for example in row.code[1] or [""]:
        marked = layout.format(example.replace("…", "Budget for Ann"))
        found = sentences(marked.replace("|", ""), language_of(example))
        assert found == [part.strip() for part in marked.split("|")], f"{row}: {example}"


@pytest.mark.parametrize(
    "example", ["Kombes Pol. Budi", "Sec. 4", "ASP.NET", "Storm hits Texas⏎Congress met", "The board met Ann⏎Lee spoke"]
)
def test_what_ends_no_sentence(example):
    text = stated(TEXT, example).replace("⏎", "\n") + " today."
    assert sentences(text, language_of(example)) == [text]
    assert len(sentences(text.replace("\n", "\n\n"), language_of(example))) == text.count("\n") + 1


@pytest.mark.parametrize("label", ["From:", "Note:", "Pros:", "Step 2:", "Ann said:"])
def test_a_signpost_is_no_speaker(label):
    assert read(f"{stated(TEXT, label)} I left.\n{label} I stayed.").speakers is None


@pytest.mark.parametrize("row", table("docs/configuration.md", "Rule", "Links", "Keeps apart"), ids=str)
def test_the_sieve(row):
    def rules_that_link(names):
        first, *others = names.split(", ")
        for other in others:
            mentions = mentions_of([parse_marked(f"We like [{first}] and also [{other}] .", "en")])
            yield other, [rule for rule, links in sure_links(mentions, RULES).items() if links.size]

    rule, links, apart = row.cells
    for names in links.split("; "):
        assert all(rule in rules for _, rules in rules_that_link(names)), f"{row}: {names}"
    assert not any(rules for _, rules in rules_that_link(apart)), f"{row}: {apart}"


def test_the_cells_that_stay_as_they_are(tmp_path):
    page = "docs/tables.md"
    stated(page, "007 stays 007, and NA stays NA")
    rows = [stated(page, '7⇥"Yes," she said.').split("⇥"), ["007", "NA"]]
    (tmp_path / "rows.tsv").write_text("".join("\t".join(row) + "\n" for row in [["id", "body"], *rows]))
    command = Command(("coref-cnn", "resolve", "--model", "en", str(tmp_path / "rows.tsv"), "--column", "body"))
    records = map(json.loads, succeed(command, page).stdout.splitlines())
    assert [[record["id"], record["body"]] for record in records] == rows
