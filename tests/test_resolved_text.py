from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref_cnn import CorefError, Edit, Mention, Result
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
    ("I own [an iPhone]1. [It]1 broke.", "I own an iPhone. The iPhone broke."),
    (
        "[Ann]1 came. [She]1's already paid. [She]1'd need help. [She]1'd never seen it.",
        "Ann came. Ann has already paid. Ann would need help. Ann had never seen it.",
    ),
    (
        "[Ann]1 came. [She]1’s tired. [She]1's lost a key. [She]1's loved by all. [She]1's not here.",
        "Ann came. Ann is tired. Ann has lost a key. Ann is loved by all. Ann is not here.",
    ),
    ("[Ann]1 came. [She]1's paid. [She]1'd put it there.", None),
    (
        "[Ann]1 came. I told [her]1 Bob left. I gave [her]1 book back.",
        "Ann came. I told Ann Bob left. I gave Ann's book back.",
    ),
    ("[Ann]1 came. I saw [her]1 duck.", None),
    ("[Ann]1 won. They named [[her]1 champion] and asked [[her]1 questions].", None),
    ("[Ann]1 won. I asked [[her]1 parents].", "Ann won. I asked Ann's parents."),
    ("Not [one senator]1 kept [his]1 word. [Not a single juror]2 changed [her]2 vote.", None),
    ("[Few voters]1 changed [their]1 minds. Which [girl]2 lost [her]2 bag?", None),
    ("[A few voters]1 came. [They]1 left.", "A few voters came. Those voters left."),
    ("[A doctor and a nurse]1 came. [They]1 left.", "A doctor and a nurse came. The doctor and the nurse left."),
    ("[Ann]1 came. I saw [[her]1 duck].", "Ann came. I saw Ann's duck."),
    ("[The company]1 called. [They]1 want a refund.", None),
    ("[The company]1 called. [They]1 are late and want more. Are [they]1 here? I met two of [them]1.", None),
    (
        "[The company]1 called. [They]1're late. [They]1 don't pay. [They]1 never wrote. I like [their]1 logo.",
        "The company called. The company is late. The company doesn't pay. The company never wrote. "
        "I like the company's logo.",
    ),
    ("[No employee]1 may share [his]1 password.", None),
    ("[Each pupil]1 lost [his]1 pen. [Someone]2 said [he]2 knew.", None),
    ("[A customer]1 called. [She]1 was angry.", "A customer called. The customer was angry."),
    ("[Two men]1 came. [They]1 left.", "Two men came. The two men left."),
    ("[Many voters]1 came. [They]1 left.", "Many voters came. Those voters left."),
    ("[One of the men]1 came. [He]1 left.", None),
    ("[The clerk]1 signs [his or her]1 name.", "The clerk signs the clerk's name."),
    ("[The clerk]1 says [he]1/[she]1 signs.", "The clerk says the clerk signs."),
    ("[The dog]1 is big, isn't [it]1? [The cats]2 ran. I fed [them]2 all.", None),
    ("[Ann Lee]1 came. [She]1 is [Ann Lee]1.", None),
    ('"[My sister]1 is here," said Bo. [She]1 waved.', None),
    ("[My sister]1 is here. [She]1 waved.", "My sister is here. My sister waved."),
    ("[A man who limped]1 came. [His]1 hat fell.", "A man who limped came. The man's hat fell."),
    ("[The 401(k) plan]1 grew. I like [it]1.", "The 401(k) plan grew. I like the 401(k) plan."),
    ("[McDonald's]1 is open. [Its]1 fries sell.", "McDonald's is open. McDonald's fries sell."),
    ("[The **gateway**]1 is fast. **[It]1** is small.", "The **gateway** is fast. **The gateway** is small."),
    ("[Ann]1 came. [She]1's [a nurse]1.", "Ann came. Ann is a nurse."),
    ("[A woman in black]1 came. [Her]1 hat fell.", "A woman in black came. The woman's hat fell."),
    ("[A man walking a dog]1 lost [his]1 hat.", "A man walking a dog lost the man's hat."),
    (
        "[The board of directors]1 met. [Its]1 vote was close.",
        "The board of directors met. The board of directors' vote was close.",
    ),
    ("[Those who work]1 get [their]1 pay. [Many a youth]2 lost [his]2 way.", None),
    ("[To wait]1 is hard, and I hate [it]1.", None),
    ("I heard [a harsh, shrill note]1. [It]1 rose.", "I heard a harsh, shrill note. The harsh, shrill note rose."),
    ("[A man, tall and lean]1, rode by. [He]1 waved.", "A man, tall and lean, rode by. The man waved."),
    ("[A young American]1 sat. [He]1 smoked.", "A young American sat. The young American smoked."),
    (
        "[Bo]1 left. [He]1's gone to Rome. [He]1's surprised us. [He]1's married a nurse.",
        "Bo left. Bo has gone to Rome. Bo has surprised us. He's married a nurse.",
    ),
    ("[Ann]1 came. I bought [[her]1 flowers].", None),
    ("[Ann]1 came. I taught [[her]1 maths], and we served [[her]1 lunch] at noon.", None),
    ("[Ann]1 left. Bo wrote [[her]1 letters] every week, and paid [[her]1 money].", None),
    ("[Ann]1 has always paid [[her]1 rent].", "Ann has always paid Ann's rent."),
    ("[Ann]1 came. [She]1 sold [[her]1 tickets].", "Ann came. Ann sold Ann's tickets."),
    ("[Ann]1 came. I sold [[her]1 car].", "Ann came. I sold Ann's car."),
    ("[Ann]1 came. I taught [[her]1 son] a song.", "Ann came. I taught Ann's son a song."),
    ("[Ann]1 wrote on [her]1 Facebook page.", "Ann wrote on Ann's Facebook page."),
    ("[Ann]1 came. In [her]1 Bo found a friend. From [her]1 Bo expects more.", None),
    ("When [he]1 is alone, [Bo]1 cooks.", "When Bo is alone, Bo cooks."),
    ("[Ann]1 came. [She]1 is now [Ann]1 again.", None),
    ("[The United States]1 cut [its]1 tax.", "The United States cut the United States' tax."),
    ('["The Blue Sky"]1 won. I read [it]1.', '"The Blue Sky" won. I read The Blue Sky.'),
    ("[Ann]1 came. It's [her]1 I blame.", "Ann came. It's Ann I blame."),
    ("[The woman I met]1 lost [her]1 bag.", "The woman I met lost the woman's bag."),
    ("[Ann]1 left. [S\u200bhe]1 ran.", "Ann left. Ann ran."),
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
    (
        "[Tiga tersangka]1 ditangkap. Salah satu[nya]1 guru.",
        "Tiga tersangka ditangkap. Salah satu dari tiga tersangka itu guru.",
    ),
    ("[Para tamu]1 datang. Semua[nya]1 senang. Kedua[nya]1 duduk.", None),
    ("Polisi menangkap [seorang pria]1. [Ia]1 diam.", "Polisi menangkap seorang pria. Pria itu diam."),
    ("[Setiap warga]1 membawa kartu[nya]1.", None),
    ("[Budi]1 datang. [Dia]1lah juaranya.", None),
    ("[Budi]1 mengaku [dirinya]1 lelah.", "Budi mengaku Budi lelah."),
    ("[Pria itu]1 menjual rumah[nya]1 itu.", "Pria itu menjual rumah pria itu."),
    (
        "[Gubernur Jawa Timur, Dewi Anggraini]1, meresmikan taman. [Ia]1 senang.",
        "Gubernur Jawa Timur, Dewi Anggraini, meresmikan taman. Dewi Anggraini senang.",
    ),
    ("[Budi]1 datang. Pasal[nya]1, rasa [nya]1 aneh. Setiba[nya]1 di sana, akhir-[nya]1 hujan.", None),
    ("[Budi]1 pergi. Kami menunggu kabar[nya]1, lalu tidur.", "Budi pergi. Kami menunggu kabar Budi, lalu tidur."),
    ("[Para tamu]1 datang. [Mereka]1 berdua duduk.", None),
    ("Tidak ada [siswa]1 yang membawa buku[nya]1.", None),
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


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "[Ann Lee]1 is [a nurse]1."),
        ("en", "[The nurse]1 is [Ann Lee]1."),
        ("en", "[Ann Lee]1, [a nurse]1, works as [our guide]1."),
        ("en", "[Ann Lee]1 came. [Ann Lee, who paints]1, sat."),
        ("en", "[Acme]1 grew. [The makers]1 are glad."),
        ("id", "Sari membeli [kue]1. [Rasanya]1 enak."),
        ("id", "[Sari]1 adalah [seorang guru]1."),
    ],
)
def test_every_mention_spares_what_a_name_would_break(language, marked):
    assert result(marked, language).edits(all_mentions=True) == []


def test_edits_say_where_what_and_from_which_mention():
    resolved = result("[Ann]1 came. [She]1's late.", "en")
    assert resolved.edits() == [Edit(10, 15, "Ann is", Mention(0, 3, "Ann"), 1.0)]


def test_the_antecedent_is_the_nearest_mention_with_the_same_words():
    resolved = result("[A dog]1 came. [The dog]1 sat. [The pet]1 ate. [It]1 slept.", "en")
    assert [(edit.text, edit.antecedent.text) for edit in resolved.edits()] == [("The dog", "The dog")]


def test_a_fixed_form_gets_no_brackets_either():
    assert result("[Budi]1 telat. Kabar[nya]1, jalan macet.", "id").edits(brackets=True) == []


def test_brackets_follow_the_whole_word():
    english = result("[A nurse]1 came. [She]1's lost [her]1 key and hurt [herself]1.", "en")
    expected = "A nurse came. She's [the nurse] lost her [the nurse] key and hurt herself."
    assert english.resolved_text(brackets=True) == expected
    assert (
        result("[Sari]1 menjual sepeda[nya]1.", "id").resolved_text(brackets=True) == "Sari menjual sepedanya [Sari]."
    )


def test_filter_by_type():
    resolved = result("[Ann]p1 joined [Acme]o2. [She]p1 likes [it]o2.", "en")
    assert resolved.resolved_text(types="person") == "Ann joined Acme. Ann likes it."
    assert resolved.resolved_text(types=["ORG", "place"]) == "Ann joined Acme. She likes Acme."
    with pytest.raises(CorefError, match="unknown entity type 'people'"):
        resolved.edits(types="people")


def test_without_types_only_persons_are_known():
    resolved = result("[Ann]1 joined [Acme]2. [She]1 likes [it]2.", "en")
    assert resolved.resolved_text(types="person") == "Ann joined Acme. Ann likes it."
    with pytest.raises(CorefError, match="gives no types"):
        resolved.edits(types="organisation")


@pytest.mark.parametrize("value", [-0.1, 90, float("nan")])
def test_min_probability_is_a_probability(value):
    with pytest.raises(CorefError, match="between 0 and 1"):
        result("[Ann]1 said [she]1 won.", "en").edits(min_probability=value)


@given(st.data(), st.sampled_from(["en", "id"]))
def test_any_clusters_leave_the_other_words_in_order(data, language):
    tokens = data.draw(
        st.lists(st.sampled_from("her his it they nya ia Ann dog the , . ( ) 's - \"".split()), min_size=1, max_size=12)
    )
    spans = st.integers(0, len(tokens) - 1).flatmap(
        lambda a: st.tuples(st.just(a), st.integers(a, min(a + 3, len(tokens) - 1)))
    )
    clusters = data.draw(st.lists(st.lists(spans, max_size=4), max_size=4))
    resolved = Result.from_dict({"tokens": tokens, "clusters": clusters, "language": language})
    assert all(entity.name for entity in resolved.entities)
    for edits in (resolved.edits(), resolved.edits(True), resolved.edits(True, brackets=True)):
        assert all(one.end <= other.start for one, other in pairwise(edits))
    assert Result.from_json(resolved.to_json()).edits(True) == resolved.edits(True)
    written = iter(resolved.resolved_text().split())
    assert all(token in written for token in tokens if token in ("Ann", "dog", "the"))
