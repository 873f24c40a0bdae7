import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
import udapi
from helpers import DATA, assert_clear_error, cli, document, documents
from hypothesis import given
from hypothesis import strategies as st

from coref_cnn.common.errors import CorefError
from coref_cnn.evaluation.scoring import score
from coref_cnn.formats import count_dropped, read_documents, write_documents

FORMATS = DATA / "formats"
SAME_TEXT = [
    "sari.conll",
    "sari.conllu",
    "sari.jsonl",
    "tokens.jsonl",
    "text.jsonl",
    "coin.tsv",
    "chains.tsv",
    "relations.tsv",
    "sari.ann",
]
RESAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n") if "#Text" not in text else text,
    "blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n") + "\n\n",
    "no final newline": lambda text: text.rstrip("\n"),
}


def edited(tmp_path, name, change):
    shutil.copytree(FORMATS, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(change((FORMATS / name).read_text("utf-8")).encode())
    return tmp_path / name


@pytest.mark.parametrize("name", SAME_TEXT)
def test_every_format_gives_the_same_document(name):
    [read] = read_documents(FORMATS / name, language="id")
    assert read.sentences == [("Sari", "menjual", "sepeda", "nya", "."), ("Ia", "pergi", ".")]
    assert read.clusters == (((0, 1), (3, 4), (5, 6)), ((2, 4),))


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("name", [*SAME_TEXT, "idnews/data.xml"])
def test_files_as_people_save_them(tmp_path, name, change):
    assert read_documents(edited(tmp_path, name, RESAVED[change])) == read_documents(FORMATS / name)


@pytest.mark.parametrize("change", ["bom", "crlf"])
def test_brat_text_saved_on_windows_keeps_its_spans(tmp_path, change):
    edited(tmp_path, "sari.txt", RESAVED[change])
    assert read_documents(tmp_path / "sari.ann")[0].clusters == read_documents(FORMATS / "sari.ann")[0].clusters


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "cause"),
    [
        ("sari.conll", "(0)|1)", "(0)", 4, "never closed"),
        ("sari.conll", "\t(1\n", "\t-\n", 5, "never opened"),
        ("sari.conll", "#end document\n", "", 1, "truncated"),
        ("sari.conllu", "e2)\n", "\n", 9, "never closed"),
        ("sari.conllu", "\tpunct\t_\t_\n\n#", "\n\n#", 11, "10 tab-separated"),
        ("sari.conllu", "e2-object-1", "e2-object-5", 10, "outside its mention"),
        ("sari.conllu", "3-4\t", "3-x\t", 8, "expected word 3"),
        ("sari.conllu", "(e1-person-1)e2)", "(e1[2/2]-person-1)e2)", 10, "does not follow"),
        ("chains.tsv", "27-32", "7-12", 14, "offsets"),
        ("sari.jsonl", "[5, 5]", "[5, 8]", 1, "outside"),
        ("sari.jsonl", "]]]}", "]", 1, "JSON"),
        ("text.jsonl", "[0, 4]", "[4, 5]", 1, "white space"),
        ("coin.tsv", "IDENT[3_4]", "IDENT[9_4]", 7, "link to mention 9"),
        ("coin.tsv", "7-8\t135-136\t.\t_\t_\t_\t_\t_\n", "", 1, "truncated"),
        ("relations.tsv", "1-3.1[8_0]", "1-2", 14, "no mention"),
        ("sari.ann", "Arg2:T1\n", "Arg2:T9\n", 5, "T9"),
        ("sari.ann", "24 26", "240 260", 4, "not 'Ia'"),
        ("idnews/data.xml", 'coref="1">nya', 'coref="9">nya', 4, "mention 9"),
        ("idnews/data.xml", "</data>\n", "", 9, "broken XML"),
        ("idnews/data.xml", "<data>", "<!DOCTYPE data []><data>", 2, "DOCTYPE"),
    ],
)
def test_errors_name_file_line_and_cause(tmp_path, name, old, new, line, cause):
    path = edited(tmp_path, name, lambda text: text.replace(old, new))
    with pytest.raises(CorefError, match=f"{re.escape(str(path))}:{line}: .*{cause}"):
        read_documents(path)


@pytest.mark.parametrize("format", ["conll", "jsonl", "coin", "webanno", "idnews"])
def test_the_wrong_format_is_an_error(format):
    with pytest.raises(CorefError, match=r"sari.conllu:\d+: "):
        read_documents(FORMATS / "sari.conllu", format)


def round_trip(originals, format):
    with tempfile.TemporaryDirectory() as folder:
        write_documents(originals, Path(folder, "out"), format)
        return read_documents(Path(folder, "out"), format)


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl"])
@given(first=documents("a"), second=documents("b c"))
def test_round_trips_keep_tokens_and_clusters(format, first, second):
    for before, after in zip([first, second], round_trip([first, second], format), strict=True):
        assert (after.tokens, after.clusters) == (before.tokens, before.clusters)
        assert format == "conllu" or after.sentences == before.sentences


@given(documents(crossing=True))
def test_brat_round_trip_keeps_text_and_clusters(original):
    [read] = round_trip([original], "brat")
    assert read.text == original.layout()[0]
    assert score([original], [read], keep_singletons=True)["bcub"]["f1"] == (100 if original.clusters else 0)


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_crossing_mentions_of_one_entity_are_refused_and_nothing_is_written(tmp_path, format):
    with pytest.raises(CorefError, match="cross"):
        write_documents([document([[(0, 3), (1, 5)]])], tmp_path / f"out.{format}")
    assert not list(tmp_path.iterdir())


@given(first=documents("a"), second=documents("b"))
def test_udapi_reads_what_we_write(first, second):
    with tempfile.TemporaryDirectory() as folder:
        write_documents([first, second], Path(folder, "out.conllu"))
        read = udapi.Document(f"{folder}/out.conllu")
    index = {node: position for position, node in enumerate(read.nodes)}
    theirs = [sorted((index[m.words[0]], index[m.words[-1]] + 1) for m in e.mentions) for e in read.coref_entities]
    shifted = [[(a + len(first.tokens), b + len(first.tokens)) for a, b in cluster] for cluster in second.clusters]
    assert sorted(theirs) == sorted(map(sorted, [*first.clusters, *shifted]))


def test_speakers_tags_types_and_heads_are_kept():
    [read] = read_documents(FORMATS / "sari.conllu")
    for copy in (read, *round_trip([read], "jsonl"), *round_trip(round_trip([read], "jsonl"), "conllu")):
        assert (copy.speakers[0], copy.speakers[-1], copy.tags[0]) == ("Ana", "", "PROPN")
        assert (copy.entity_types[2, 4], copy.heads[2, 4]) == (("object",), 2)


def test_predictions_keep_the_other_columns(tmp_path):
    for name, kept in (("sari.conll", "sepeda\tNN\t-\t-\t-\t-\tAna\t*\t-\n"), ("sari.conllu", "obj\t_\tGloss=bike\n")):
        [read] = read_documents(FORMATS / name)
        write_documents([read.with_clusters([[(0, 1), (5, 6)]])], tmp_path / name)
        assert kept in (tmp_path / name).read_text()
        assert read_documents(tmp_path / name)[0].clusters == (((0, 1), (5, 6)),)
    assert "# text = Sari menjual sepedanya.\n" in (tmp_path / "sari.conllu").read_text()


def test_a_span_in_two_chains_stays_in_the_first():
    read = document([[(4, 5), (2, 3)], [(0, 1), (2, 3)]])
    assert read.clusters == (((0, 1),), ((2, 3), (4, 5)))
    assert sum(read.dropped.values()) == 1


def test_unannotated_is_not_the_same_as_no_clusters(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a\u2028b"}\n{"text": "a", "clusters": []}\n', "utf-8")
    assert [read.clusters for read in read_documents(tmp_path / "a.jsonl")] == [None, ()]


def test_webanno_offsets_count_utf16_units(tmp_path):
    header = "#FORMAT=WebAnno TSV 3.3\n#T_CH=x.Coref|referenceType|referenceRelation\n\n#Text=😀nya\n"
    (tmp_path / "a.tsv").write_text(header + "1-1\t0-5\t😀nya\t_\t_\n1-1.1\t2-5\tnya\t*[1]\t*->1-1\n", "utf-8")
    [read] = read_documents(tmp_path / "a.tsv")
    assert (read.tokens, read.clusters) == (("😀", "nya"), (((1, 2),),))


@given(st.lists(st.integers(0, 2), min_size=1, max_size=9), st.data())
def test_webanno_rows_may_end_unevenly_and_the_first_bad_one_is_named(tmp_path_factory, spare_tabs, data):
    file = tmp_path_factory.getbasetemp() / "uneven.tsv"
    lines = ["#FORMAT=WebAnno TSV 3.3", "#T_CH=x.Coref|referenceType|referenceRelation"]
    lines += [
        f"1-{n + 1}\t{2 * n}-{2 * n + 1}\ta\t*[1]\t*->1-{n + 1}" + "\t" * tabs for n, tabs in enumerate(spare_tabs)
    ]
    file.write_text("\n".join(lines))
    assert read_documents(file)[0].clusters == (tuple((n, n + 1) for n in range(len(spare_tabs))),)
    bad = data.draw(st.sets(st.integers(2, len(lines) - 1), min_size=1))
    damage = data.draw(st.sampled_from([("\t*[1]", ""), ("\ta", "\t"), ("1-", "x-"), ("\ta", "-0\ta")]))
    file.write_text("\n".join(line.replace(*damage, 1) if n in bad else line for n, line in enumerate(lines)))
    with pytest.raises(CorefError, match=f"uneven.tsv:{min(bad) + 1}: expected a row"):
        read_documents(file)


def test_folders_and_globs():
    assert len(read_documents(FORMATS)) == len(SAME_TEXT) + 2
    assert len(read_documents(FORMATS / "*.jsonl")) == 3


def test_convert_and_stats_report_what_was_dropped(tmp_path):
    done = cli("convert", FORMATS / "idnews/data.xml", tmp_path / "out.conllu")
    assert "dropped 1 links across documents" in done.stderr
    stats = json.loads(cli("stats", tmp_path / "out.conllu", "--json").stdout)
    assert [stats[name] for name in ("documents", "mentions", "chains", "singletons")] == [2, 3, 1, 1]
    assert_clear_error(cli("convert", tmp_path / "out.conllu", tmp_path / "out.conllu"), "both an input")


@pytest.mark.parametrize("format", ["conll", "conllu", "jsonl", "brat"])
@pytest.mark.parametrize(
    "path", ["idnews/data/testing/data.xml", "coin/id/coref/test.tsv", "gum/dep", "litbank/coref/conll"]
)
def test_round_trips_on_real_corpora(corpus, path, format):
    path = corpus(path)
    originals = [
        read for file in (sorted(path.iterdir())[::12] if path.is_dir() else [path]) for read in read_documents(file)
    ]
    copies = round_trip(originals, format)
    assert score(originals, copies, keep_singletons=True)["conll"]["f1"] == pytest.approx(100)
    assert not count_dropped(copies)
