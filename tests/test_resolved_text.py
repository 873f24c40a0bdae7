import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref_cnn import Result
from coref_cnn.corpora.examples import parse_marked
from coref_cnn.formats.jsonl import to_record


def result(marked, language):
    return Result.from_dict(to_record(parse_marked(marked, language)) | {"language": language})


ENGLISH = [
    ("[Mira]1 sold [her]1 bike. I thanked [her]1.", "Mira sold Mira's bike. I thanked Mira."),
    ("[She]1 left. [Her]1 bag stayed.", None),
    ("Before [he]1 ate, [Tono]1 washed.", "Before Tono ate, Tono washed."),
    ("[Tono]1 phoned [[his]1 aunt]2. [She]2 laughed.", "Tono phoned Tono's aunt. Tono's aunt laughed."),
    ("[Lia Putri (born 1990)]1 paints. [She]1 teaches.", "Lia Putri (born 1990) paints. Lia Putri teaches."),
    ("[Dr. Rao]1 met [Dr. Lim]1.", None),
    ("Rain fell.\r\n\r\n", None),
    (
        "[The dog]1 barked.  I fed [it]1.\r\n[Its]1 bowl was empty.",
        "The dog barked.  I fed the dog.\r\nThe dog's bowl was empty.",
    ),
    (
        "I met [the twins]1. [Their]1 car broke. [They]1're late.",
        "I met the twins. The twins' car broke. The twins are late.",
    ),
    ("[Ann]1 came. I gave [her]1 a pen, and gave [her]1 money.", "Ann came. I gave Ann a pen, and gave Ann money."),
    ("[Ann]1 came. I met [her]1 yesterday at [her]1 home.", "Ann came. I met Ann yesterday at Ann's home."),
    ("[Ann]1 won. The cup is [hers]1. We greeted [her]1 warmly.", "Ann won. The cup is Ann's. We greeted Ann warmly."),
    ('[Ann]1 hurt [herself]1. "[I]1 am fine."', None),
    ("[Ann's]1 cat ran. [She]1's been sad.", "Ann's cat ran. Ann has been sad."),
    (
        "[A nurse]1 came. [Ann Lee, who paints]1, smiled as [she]1 sat.",
        "A nurse came. Ann Lee, who paints, smiled as Ann Lee sat.",
    ),
    ("[Ann, Bo and Cy]1 came. I saw [them]1.", "Ann, Bo and Cy came. I saw Ann, Bo and Cy."),
    ("[A man proud of [his]1 hat]1 sat.", None),
    ("[Bo]1 came. [[His]1 aunt]2 sang. I like [her]2.", "Bo came. Bo's aunt sang. I like Bo's aunt."),
    ("[Acme Inc.]1 grew. I like [it]1.", "Acme Inc. grew. I like Acme Inc."),
    ("I own [an iPhone]1. [It]1 broke.", "I own an iPhone. An iPhone broke."),
]
INDONESIAN = [
    ("[Sari]1 menjual sepeda[nya]1.", "Sari menjual sepeda Sari."),
    ("[Sari]1 datang. Buku itu dibeli[nya]1.", "Sari datang. Buku itu dibeli Sari."),
    ("[Buku itu]1 hilang. Sari mencari[nya]1.", "Buku itu hilang. Sari mencari buku itu."),
    (
        "[Budi]1 datang. [Ibu[nya]1]2 senang. Kami menyapa[nya]2.",
        "Budi datang. Ibu Budi senang. Kami menyapa ibu Budi.",
    ),
    ("Kami melihat [para petani]1. [Mereka]1 bekerja.", "Kami melihat para petani. Para petani bekerja."),
    ("[Tuhan]1 memberi kasih-[Nya]1.", "Tuhan memberi kasih Tuhan."),
    ("[Sari]1 menyalahkan diri[nya]1.", None),
    ("[Sari]1 menjual sepeda [nya]1 .", "Sari menjual sepeda Sari ."),
]


@pytest.mark.parametrize(
    ("language", "marked", "expected"), [("en", *row) for row in ENGLISH] + [("id", *row) for row in INDONESIAN]
)
def test_resolved_text(language, marked, expected):
    resolved = result(marked, language)
    assert resolved.resolved_text() == (expected or resolved.text)


def test_every_mention_on_request():
    resolved = result("[Ann Lee]1 came. [The nurse]1 sat. [She]1 ate.", "en")
    assert resolved.resolved_text(all_mentions=True) == "Ann Lee came. Ann Lee sat. Ann Lee ate."


@given(st.data(), st.sampled_from(["en", "id"]))
def test_any_clusters_leave_the_other_words_in_order(data, language):
    tokens = data.draw(
        st.lists(st.sampled_from("her his it they nya ia Ann dog the , . ( ) 's - \"".split()), min_size=1, max_size=12)
    )
    spans = st.integers(0, len(tokens) - 1).flatmap(
        lambda a: st.tuples(st.just(a), st.integers(a, min(a + 3, len(tokens) - 1)))
    )
    clusters = data.draw(st.lists(st.lists(spans, max_size=4), max_size=4))
    written = iter(
        Result.from_dict({"tokens": tokens, "clusters": clusters, "language": language}).resolved_text().split()
    )
    assert all(token in written for token in tokens if token in ("Ann", "dog", "the"))
