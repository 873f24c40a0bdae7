import pytest
from test_resolved_text import result

NAMES = [
    ("id", "[Gubernur Jawa Timur, Dewi Anggraini]1, datang. Ini kata[nya]1.", "Dewi Anggraini"),
    ("id", "[Dewi Anggraini, Gubernur Jawa Timur]1, datang. [Ia]1 duduk.", "Dewi Anggraini"),
    ("id", "[Gubernur Jawa Timur]1 datang. [Dewi]1 duduk.", "Dewi"),
    ("id", "[Menteri Keuangan Sri Lestari]1 datang. [Sri]1 duduk.", "Sri Lestari"),
    ("id", "[Kapolres [Bogor]2 Andi Salim]1 tiba di [Bogor]2. [Ia]1 duduk.", "Andi Salim"),
    ("id", "[Irawan (25), warga Ciawi, Kabupaten Bogor]1, datang. [Ia]1 duduk.", "Irawan"),
    ("id", "[Seorang pria bernama Andi]1 datang. [Ia]1 duduk.", "Andi"),
    ("id", "Ini [sebuah desa di Bogor, Jawa Barat]1. Udara[nya]1 sejuk.", "sebuah desa di Bogor"),
    ("id", "[JAKARTA]1, Kabar.com - Hujan turun di [Jakarta]1.", "Jakarta"),
    ("id", "Baca juga: [Dimas Prakoso Rombak Direksi]1\n\n[Dimas Prakoso]1 datang.", "Dimas Prakoso"),
    ("id", "[Hartanto\r\nWibisana]1 tiba. [Ia]1 duduk.", "Hartanto Wibisana"),
    ("id", "[Presiden Rudi Hartono]p1 datang. [Ia]p1 duduk.", "Rudi Hartono"),
    ("id", "[Menteri Kesehatan Sri Lestari]p1 datang. [Ia]p1 duduk.", "Sri Lestari"),
    ("id", "[Gubernur Jawa Timur]p1 datang. [Ia]p1 duduk.", "Gubernur Jawa Timur"),
    ("id", "[Presiden [Kosta Rika]l2]p1 tiba di [Kosta Rika]l2. [Ia]p1 duduk.", "Presiden Kosta Rika"),
    ("id", "[Presiden Kosta Rika]1 datang. [Ia]1 duduk.", "Presiden Kosta Rika"),
    ("id", "[Kepala Desa Suka Maju]p1 datang. [Ia]p1 duduk.", "Kepala Desa Suka Maju"),
    ("id", "[Kombes Pol. Budi Santoso]1 datang. [Ia]1 duduk.", "Budi Santoso"),
    ("id", "[Juara catur Gita Anjani]p1 datang. [Anjani]p1 duduk.", "Gita Anjani"),
    ("en", "[Ohio Governor Ann Lee]1 spoke. [She]1 left.", "Ann Lee"),
    ("en", "[Ann Lee from Acme]1 spoke. [She]1 left.", "Ann Lee"),
    ("en", "I met [39-year-old Ann Lee]1. [She]1 left.", "Ann Lee"),
    ("en", "[The Grand Duke of York]1 spoke. [He]1 left.", "the Grand Duke of York"),
    ("id", "[Pasal 5 ayat (2)]1 berlaku. Isi[nya]1 tegas.", "Pasal 5 ayat (2)"),
    ("en", "[Section 4 (iii)]1 applies. [It]1 is long.", "Section 4 (iii)"),
    ("id", "[Ketua Karang Taruna]p1 datang. [Ia]p1 duduk.", "Ketua Karang Taruna"),
    ("en", "[The 401(k) plan]1 grew. [It]1 is big.", "the 401(k) plan"),
    ("en", "[The 2023–24 budget]1 grew. [It]1 is big.", "the 2023–24 budget"),
    ("en", "[Section 4(b)]1 applies. [It]1 is long.", "Section 4(b)"),
    ("en", "[McDonald's]1 opened a shop. [It]1 grew.", "McDonald's"),
    ("en", "[Acme's]1 profit rose. [It]1 grew.", "Acme"),
    ("en", "We ate at [Nando's]p1. [It]p1 was full.", "Nando's"),
    ("en", "[Wendy's]p1 said that prices rose.", "Wendy's"),
    ("en", "[Trader Joe's]p1 opened a shop.", "Trader Joe's"),
    ("en", "[Tom's]p1 opened a shop. [He]p1 is glad.", "Tom"),
    ("en", "[Tom's]p1 got a cold.", "Tom"),
    ("en", "[Tom's]p1 will was read.", "Tom"),
    ("en", "[Acme, Inc.]1 grew. [It]1 hired.", "Acme, Inc."),
    ("en", "[The Paris–Lyon line]1 shut. [It]1 is old.", "the Paris–Lyon line"),
    ("en", "[The mayor of Leeds, Ann Lee]1, spoke. [She]1 left.", "Ann Lee"),
    ("en", "[Ann Lee, Mayor of Leeds]1, spoke. [She]1 left.", "Ann Lee"),
    ("en", "I met [the actor Tom Reyes]1. [He]1 left.", "Tom Reyes"),
    ("en", "I met [Ludwig van Dam]1. [He]1 left.", "Ludwig van Dam"),
    ("en", "[Lee]1 spoke. [Ann Lee]1 left.", "Ann Lee"),
    ("en", "[Bill]1 paid the bill. [He]1 left.", "Bill"),
    ("en", "I read [“Blue Sky”]1 and [it]1 is good.", "Blue Sky"),
    ("en", "I read [the 'Blue Sky' report]1 and [it]1 is good.", "the Blue Sky report"),
    ("en", "[The `load` function]1 ran. [It]1 failed.", "the load function"),
    ("en", "[The <b>new</b> **gateway**]1 ran. [It]1 failed.", "the new gateway"),
    ("en", "[The commit-\ntee]1 met. [It]1 voted.", "the committee"),
    ("en", "[The well-\nknown firm]1 grew. [It]1 hired.", "the well-known firm"),
    ("en", "[Rene\u0301e Du\u200bval]1 came. [She]1 left.", "Renée Duval"),
    ("en", "## [Workers]1\n\n[Workers]1 register when [they]1 start.", "workers"),
]


@pytest.mark.parametrize(("language", "marked", "name"), NAMES)
def test_the_name_that_a_reader_would_choose(language, marked, name):
    assert result(marked, language).entities[0].name == name


@pytest.mark.parametrize(
    ("marked", "name", "aliases"),
    [
        ("[Komisi Pemilihan Umum (KPU)]1 bersidang. Ketua[nya]1 hadir.", "Komisi Pemilihan Umum", ["KPU"]),
        ("[Komisi Pemilihan Umum]1 (KPU) bersidang. Ketua[nya]1 hadir.", "Komisi Pemilihan Umum", ["KPU"]),
        ("[KPU]1 bersidang. [Komisi Pemilihan Umum]1 setuju.", "Komisi Pemilihan Umum", ["KPU"]),
        ("[Budi Santoso (Golkar)]1 hadir. [Budi]1 (35) duduk.", "Budi Santoso", ["Budi"]),
    ],
)
def test_aliases(marked, name, aliases):
    (entity,) = result(marked, "id").entities
    assert (entity.name, entity.aliases) == (name, aliases)


@pytest.mark.parametrize(
    ("marked", "name", "aliases"),
    [
        ("[The IMF (International Monetary Fund)]1 met.", "the IMF", ["International Monetary Fund"]),
        ("[The Civil Aviation Authority, or CAA]1, met.", "the Civil Aviation Authority", ["CAA"]),
        ("Ask [NASA, ESA, or JAXA]1.", "NASA, ESA, or JAXA", []),
    ],
)
def test_english_aliases(marked, name, aliases):
    (entity,) = result(marked, "en").entities
    assert (entity.name, entity.aliases) == (name, aliases)


def test_a_firm_keeps_its_s_though_the_model_takes_it_for_a_person(english):
    texts = ["Domino's is hiring.", "Wendy's said that prices rose.", "Ann's parents came."]
    assert [found.entities[0].name for found in english.resolve_many(texts)] == ["Domino's", "Wendy's", "Ann"]


def test_each_cluster_has_a_type_and_a_form():
    resolved = result("[Acme]o1 hired [a nurse]p2. [I]p3 told [her]p2 of [its]o1 plan for [me]p3.", "en")
    assert [entity.mentions for entity in resolved.entities] == resolved.clusters
    assert [(entity.name, entity.type, entity.form) for entity in resolved.entities] == [
        ("Acme", "organisation", "name"),
        ("a nurse", "person", "description"),
        ("I", "person", "pronoun"),
    ]
    assert resolved.to_dict()["entities"][0] == {
        "name": "Acme",
        "type": "organisation",
        "mentions": [[0, 4], [34, 37]],
        "aliases": [],
        "form": "name",
    }
