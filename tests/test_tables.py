"""Tables in and out, and the fields that pass through."""

import csv
import gzip
import io
import json
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import DATA, texts_of
from hypothesis import given
from hypothesis import strategies as st

from coref_cnn.bulk import inputs, work
from coref_cnn.cli import app
from coref_cnn.common.errors import CorefError
from coref_cnn.resolving.result import read_results
from coref_cnn.tables import columns, delimited, parquet
from coref_cnn.tables.rows import TableOptions, free_names

SARI, RESOLVED = "Sari menjual sepedanya.", "Sari menjual sepeda Sari."
CHAIN = [{"start": 0, "end": 4, "text": "Sari"}, {"start": 19, "end": 22, "text": "nya"}]
TABLE = f'id,body,note\n007,{SARI},"a, ""b"""\n008,,NA\n1e3,"Ia datang.\r\nHujan turun.",=1+1\n'
CELLS = [["007", SARI, 'a, "b"'], ["008", "", "NA"], ["1e3", "Ia datang.\r\nHujan turun.", "=1+1"]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, indonesian):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(work, "loaded_resolver", lambda *_: indonesian)
    monkeypatch.setattr("coref_cnn.bulk.run.OneWorker", type(None))  # a resumed run stays in this process
    save("t.csv", TABLE)


@pytest.fixture
def resolve(capfdbinary):
    """The output of a command. If documents are to fail, `fails` has parts of what it must say."""

    def run(arguments, fails=()):
        status = app(f"resolve --model id {arguments}".split(), standalone_mode=False)
        out, err = capfdbinary.readouterr()
        run.said = err.decode()
        assert bool(status) == bool(fails), run.said
        for part in fails:
            assert part in run.said
        return out.decode()

    return run


def save(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def cells(output, separator=","):
    return list(csv.reader(io.StringIO(output, newline=""), delimiter=separator))


def own_cells(output):
    return [[record[name] for name in ("id", "text", "note")] for record in records(output)]


def test_each_row_is_a_record_with_its_columns_unchanged(resolve):
    output = resolve("t.csv --column body --resolved-text")
    assert own_cells(output) == CELLS
    assert [record["doc_key"] for record in records(output)] == ["t-1", "t-2", "t-3"]
    assert [record["clusters"] for record in records(output)] == [[[[0, 4], [19, 22]]], [], []]
    assert [record["resolved_text"] for record in records(output)] == [RESOLVED, "", CELLS[2][1]]
    assert "resolved_text" not in resolve("t.csv --column body")


@pytest.mark.parametrize(
    ("name", "separator", "before", "line_end"),
    [
        ("a.csv", ",", "\ufeff", "\r\n"),
        ("a.CSV", ";", "", "\n\n"),
        ("a.csv", ";", "sep=;\n", "\r"),
        ("a.csv.gz", "\t", "\n \n", "\n"),
        ("a.tsv", "\t", "", "\n"),
        ("a.txt", "|", "", "\n"),
    ],
)
def test_a_table_as_people_save_it(resolve, name, separator, before, line_end):
    data = (before + delimited.write([["id", " Body", "note"], *CELLS], separator, line_end)).rstrip().encode()
    save(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert own_cells(resolve(f"{name} --column body")) == CELLS


def test_a_table_on_standard_input(resolve, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(TABLE.encode()))))
    assert [row[:3] for row in cells(resolve("--column body --to csv"))[1:]] == CELLS


def test_a_blank_line_is_an_empty_cell_where_there_is_one_column(resolve):
    save("a.csv", 'text\nIa; Budi\n\n""\nSari\n\n')
    assert [record["text"] for record in records(resolve("a.csv --column text"))] == ["Ia; Budi", "", "", "Sari"]


def test_quote_marks_in_a_tsv_without_quoting(resolve):
    texts = ['"Halo," kata Sari.', '"Halo', '"Ya"']
    save("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert [record["text"] for record in records(resolve("a.tsv --column text --no-quotes"))] == texts
    assert [r["text"] for r in records(resolve("a.tsv --column text", ["a.tsv:3:", "--no-quotes"]))] == texts[:1]


def test_a_bad_row_is_named_and_the_rest_finish(resolve):
    save("a.csv", b'id,body\n1,"a\nb"\n2,a,b\n3\n4,caf\xe9\n5,"a" b\n6,ok\n7,"cut')
    said = [
        "a.csv:4: the header has 2 cells, but this row has 3",
        "a.csv:5:",
        "a.csv:6: not UTF-8",
        "a.csv:7:",
        "a.csv:9:",
    ]
    found = records(resolve("a.csv --column body", said))
    assert [(record["id"], record["doc_key"]) for record in found] == [("1", "a-1"), ("6", "a-6")]


def test_a_long_cell_and_the_limit_of_a_row(resolve, monkeypatch):
    save("a.csv", f"note,body\n{'x' * 200_000},Ia\n")
    assert len(records(resolve("a.csv --column body"))[0]["note"]) == 200_000
    monkeypatch.setattr(delimited, "MAX_ROW_CHARACTERS", 150_000)
    resolve("a.csv --column body", ["a.csv:2: longer than the limit of 150,000"])


@pytest.mark.parametrize(
    ("name", "content", "option", "message"),
    [
        ("a.csv", TABLE, "", "--column. Its columns are 'id', 'body', 'note'"),
        ("a.csv", "id;body\n", "", "Its columns are 'id', 'body'"),
        ("a.tsv", "id\tbody\n1\tIa\n", "", "Its columns are 'id', 'body'"),
        ("a.csv", TABLE, "--column text", "no column is named 'text'. The columns are 'id', 'body', 'note'"),
        ("a.csv", f"Report,,\n{TABLE}", "--column body", "no title may stand above"),
        ("a.csv", "a,a\n1,2\n", "--column a", "2 columns are named 'a'"),
        ("a.csv", "\n", "--column a", "empty"),
        ("a.csv", TABLE.encode("utf-16"), "--column body", "a.csv:1: not UTF-8"),
        ("a.csv", "a," * 20_000, "--column a", "16,384 columns"),
        ("a.xlsx", "PK", "--column a", "save its sheet as CSV"),
        ("a.parquet", TABLE, "--column body", "a.parquet: cannot be read as Parquet"),
        ("a.conllu", "", "--column body", "--column is for tables"),
    ],
    ids=range(12),
)
def test_a_table_that_cannot_be_used_leaves_no_output(resolve, name, content, option, message):
    save(name, content)
    assert resolve(f"{name} {option} --to csv", [message]) == ""
    resolve(f"{name} {option} -o out.csv", [message])
    assert {file.name for file in Path().iterdir()} == {name, "t.csv"}


@pytest.mark.parametrize(
    "options",
    ["--to parquet", "-o a.parquet.gz", "--mention-rows --to text", "--resolved-text --to conll", "--separator ab"],
)
def test_options_that_do_not_fit(resolve, options):
    with pytest.raises(CorefError, match=f"{options.split()[0]}|Parquet"):
        resolve(f"t.csv --column body {options}")


def test_the_corpus_formats_in_tsv_need_no_column(resolve):
    save("everyday.tsv", "clitic\t[Sari] menjual sepeda{nya}.\n")
    header = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\n"
    save("gap.tsv", f"{header}g\t{SARI}\tnya\t19\tSari\t0\tTRUE\tsepeda\t13\tFALSE\n")
    save("coin.tsv", b"\xef\xbb\xbf\n" + (DATA / "formats/coin.tsv").read_bytes())
    save("webanno.tsv", (DATA / "formats/chains.tsv").read_bytes())
    found = records(resolve("everyday.tsv gap.tsv coin.tsv webanno.tsv"))
    assert [record["doc_key"] for record in found] == ["everyday-1", "g", "coin-0", "webanno.tsv"]
    assert records(resolve("gap.tsv --column Text"))[0]["A-coref"] == "TRUE"


def test_the_same_table_with_new_columns(resolve):
    header, *rows = cells(resolve("t.csv --column body --to csv"))
    assert header == ["id", "body", "note", *columns.OF_DOCUMENT]
    assert [row[:3] for row in rows] == CELLS
    assert [row[3] for row in rows] == [RESOLVED, "", CELLS[2][1]]
    assert [json.loads(row[header.index("clusters")]) for row in rows] == [[CHAIN], [], []]
    resolve("t.csv --column body -o out.tsv.gz")
    assert cells(gzip.decompress(Path("out.tsv.gz").read_bytes()).decode(), "\t") == [header, *rows]


def plain(value):
    if isinstance(value, tuple):
        return {name: plain(part) for name, part in value._asdict().items()}
    return list(map(plain, value)) if isinstance(value, list) else value


def test_rows_written_together_say_what_each_result_says(resolve, indonesian):
    story = "{0} bertemu Dewi Lestari di Bandung. Ia memberi {0} bukunya, lalu dia pulang ke rumahnya."
    texts = [text for name in ("Budi", "Pak Agus", "Rina") for text in (story.format(name), "", "Hujan.", SARI)] * 6
    save("a.csv", delimited.write([["text", "n"], *([text, 1] for text in texts)], ",", "\n"))
    results = list(indonesian.resolve_many(texts))
    assert any(link.get("runners_up") and link["support"] for link in results[0].to_dict()["links"])
    for record, result in zip(records(resolve("a.csv --column text")), results, strict=True):
        assert record == result.to_dict() | {"n": "1", "doc_key": record["doc_key"]}
    rows = csv.DictReader(io.StringIO(resolve("a.csv --column text --to csv --edits --min-probability 0")))
    for row, result in zip(rows, results, strict=True):
        found = [json.loads(row[name]) for name in ("clusters", "entities", "edits")]
        assert found == plain([result.clusters, result.entities, result.edits(min_probability=0)])
        assert row["resolved_text"] == result.resolved_text(min_probability=0)


def test_a_table_keeps_its_dialect_and_its_header_without_rows(resolve):
    save("a.csv", "\ufeffid;body\r\n")
    resolve("a.csv --column body -o out.csv")
    expected = "\ufeff" + ";".join(["id", "body", *columns.OF_DOCUMENT]) + "\r\n"
    assert Path("out.csv").read_bytes().decode() == resolve("a.csv --column body --to csv") == expected


def test_a_flat_table_of_mentions(resolve, indonesian):
    first, second = csv.DictReader(io.StringIO(resolve("t.csv --column body --mention-rows")))
    assert list(first) == ["id", "note", "doc_key", *columns.OF_MENTION]
    wanted = ("id", "doc_key", "entity", "mention", "start", "end", "antecedent")
    assert [first[name] for name in wanted] == ["007", "t-1", "0", "Sari", "0", "4", ""]
    assert [second[name] for name in wanted] == ["007", "t-1", "0", "nya", "19", "22", "Sari"]
    [link] = indonesian.resolve(SARI).links
    assert first["probability"] == "" and float(second["probability"]) == pytest.approx(link.probability, abs=1e-3)


@pytest.mark.parametrize("text", ["=1+1", "+62 812", "-5", "@sari", " =A1", "\n=A1", "\tA", "＝1"])
def test_no_added_cell_is_a_formula(resolve, text):
    save("a.csv", delimited.write([["body"], [text]], ",", "\n"))
    assert cells(resolve("a.csv --column body --to csv"))[1][:2] == [text, f"'{text}"]
    assert records(resolve("a.csv --column body --resolved-text"))[0]["resolved_text"] == text


def test_no_mention_or_key_is_a_formula(resolve):
    save("a.jsonl", json.dumps({"doc_key": "=A1", "text": "@sari pergi", "mentions": [[0, 5]]}))
    [row] = csv.DictReader(io.StringIO(resolve("a.jsonl --given-mentions --singletons --mention-rows")))
    assert (row["doc_key"], row["mention"]) == ("'=A1", "'@sari")


def test_columns_with_our_names_are_not_lost(resolve):
    save("a.csv", f"doc_key,text,body,language,clusters,tags,tokens,x,x\nk,title,{SARI},Jawa,3,a|b,9,1,2\n")
    resolve("a.csv --column body -o out.jsonl")
    [record] = records(Path("out.jsonl").read_text())
    own = {"doc_key": "k", "input_text": "title", "input_language": "Jawa", "input_clusters": "3", "tags": "a|b"}
    assert record.items() >= (own | {"input_tokens": "9", "x": "1", "input_x": "2", "text": SARI}).items()
    assert texts_of(read_results(Path("out.jsonl"))[0].clusters) == [["Sari", "nya"]]
    header, row = cells(resolve("a.csv --column body --to csv"))
    assert (row[header.index("clusters")], json.loads(row[header.index("coref_clusters")])) == ("3", [CHAIN])


def test_several_tables_make_one_if_their_columns_agree(resolve):
    save("u.csv", TABLE)
    save("v.csv", "body\nIa\n")
    output = resolve("missing.csv t.csv v.csv u.csv --column body --to csv", ["v.csv cannot go into one table"])
    assert [row[:3] for row in cells(output)] == [["id", "body", "note"], *CELLS, *CELLS]
    assert len(records(resolve("t.csv v.csv --column body"))) == 4


def test_extra_json_fields_pass_through_with_their_types(resolve):
    own = '"id": "007", "n": 12345678901234567890123, "x": 1.10, "no": null, "tags": "a", "m": {"k": [true, "\u2028"]}'
    save("a.jsonl", f'{{{own}, "text": "{SARI}", "language": "Jawa"}}\n{{"text": null, "id": 2}}\n')
    output = resolve("a.jsonl --resolved-text")
    assert output.startswith("{" + own.replace("\u2028", "\\u2028"))
    first, second = records(output)
    assert (first["language"], first["input_language"]) == ("id", "Jawa")
    assert (second["id"], second["text"], second["clusters"]) == (2, "", [])
    save("b.jsonl", output)
    assert resolve("b.jsonl --resolved-text") == output
    assert "resolved_text" not in resolve("b.jsonl")
    assert json.loads(cells(resolve("a.jsonl --to csv"))[2][2]) == {"id": 2}


def test_column_names_a_json_field(resolve):
    save("a.jsonl", json.dumps({"body": SARI, "mentions": ["@budi"], "text": 1}) + '\n{"body": 7}\n{"id": 1}\n')
    [record] = records(
        resolve("a.jsonl --column body", ["a.jsonl:2: the field 'body' holds int", "a.jsonl:3: no field"])
    )
    assert (record["text"], record["input_text"], record["input_mentions"]) == (SARI, 1, ["@budi"])


def test_another_tools_annotation_does_not_pass_through(resolve):
    save("a.jsonl", json.dumps({"id": "p", "sentences": [["Ia"]], "mention_clusters": [[[0, 0, 1]]], "genre": "x"}))
    [record] = records(resolve("a.jsonl"))
    assert (record["id"], record["genre"]) == ("p", "x") and "mention_clusters" not in record


@pytest.fixture
def typed():
    table = pa.table(
        {
            "id": pa.array([2**62 + 1, None, 3]),
            "body": pa.array([SARI, None, SARI], pa.large_string()),
            "at": pa.array([1, None, 3], pa.timestamp("ns", "UTC")),
            "price": [Decimal("1.10"), None, Decimal("2.00")],
            "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
            "nested": pa.array([{"at": [1]}, None, {"at": []}], pa.struct([("at", pa.list_(pa.timestamp("ns")))])),
            "blob": [b"\xff", None, b""],
        },
        metadata={"owner": "Sari"},
    )
    pq.write_table(table, "t.parquet", row_group_size=2)
    return pq.read_table("t.parquet")


def test_parquet_keeps_its_types(resolve, typed, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 2)
    resolve("t.parquet t.parquet --column body -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written.select(typed.column_names).equals(pa.concat_tables([typed, typed]))
    assert written.schema.metadata == {b"owner": b"Sari"}
    assert written["clusters"].to_pylist() == [[CHAIN], [], [CHAIN]] * 2
    resolve("t.parquet --column body --mention-rows -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["at"].equals(typed["at"].take([0, 0, 2, 2])) and written["start"].to_pylist() == [0, 19, 0, 19]
    assert sorted(file.name for file in Path().iterdir()) == ["out.parquet", "t.csv", "t.parquet"]


def test_parquet_to_and_from_other_formats(resolve, typed):
    first, second, _ = records(resolve("t.parquet --column body"))
    assert (first["id"], first["price"], first["at"]) == (2**62 + 1, 1.1, "1970-01-01 00:00:00.000000001Z")
    assert first["nested"] == {"at": ["1970-01-01 00:00:00.000000001"]} and first["blob"] == "/w=="
    assert (second["id"], second["text"], second["clusters"]) == (None, "", [])
    assert cells(resolve("t.parquet --column body --to csv"))[1][:5] == [str(2**62 + 1), SARI, first["at"], "1.10", "a"]
    resolve("t.csv --column body -o out.parquet")
    assert [list(row.values())[:3] for row in pq.read_table("out.parquet").to_pylist()] == CELLS
    resolve("t.parquet", ["Its columns are 'id', 'body', 'at'"])
    resolve("t.parquet --column id", ["'id' holds int64, not text"])


def test_a_frame_comes_back_with_its_index(resolve):
    frame = pd.DataFrame({"body": [SARI, None], "n": pd.array([1, None], "Int8")}, index=["x", "y"])
    frame.to_parquet("a.parquet")
    resolve("a.parquet --column body -o out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet")[["body", "n"]], frame)


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())])
@pytest.mark.parametrize("name", ["A.PARQUET", "a.parq", "a.parquet.gzip"])
def test_parquet_as_it_is_saved(resolve, kind, name):
    pq.write_table(pa.table({"body": pa.array([SARI, None], kind)}), name, compression="gzip")
    resolve(f"{name} --column body -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["resolved_text"].to_pylist() == [RESOLVED, ""] and written["body"].type == kind


def test_parquet_under_another_name_is_told(resolve):
    pq.write_table(pa.table({"body": [SARI]}), "000000_0")
    resolve("000000_0 --column body", ["this is Parquet; give it as a file, with --from parquet"])
    assert records(resolve("000000_0 --column body --from parquet"))[0]["text"] == SARI


def test_a_column_with_nothing_in_it_may_have_any_type(resolve):
    pd.DataFrame({"body": [float("nan")] * 2}).to_parquet("a.parquet")
    assert [record["text"] for record in records(resolve("a.parquet --column body"))] == ["", ""]
    resolve("a.parquet --column body -o out.parquet")
    assert pq.read_table("out.parquet")["resolved_text"].to_pylist() == ["", ""]


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_a_parquet_row_that_is_not_utf8_fails_alone(resolve, kind):
    texts = pa.array([b"Ia.", b"\xff", SARI.encode()]).view(kind)
    pq.write_table(pa.table({"body": texts, "n": [1, 2, 3]}), "a.parquet")
    resolve("a.parquet --column body -o out.parquet", ["a.parquet: row 2: not UTF-8"])
    assert pq.read_table("out.parquet")["n"].to_pylist() == [1, 3]


def test_parquet_values_keep_their_digits(resolve):
    own = {
        "until": pa.array([datetime(9999, 12, 31)], pa.timestamp("us")),
        "score": pa.array([[0.1]], pa.list_(pa.float32(), 1)),
        "price": pa.array([Decimal(0)], pa.decimal128(38, 10)),
    }
    pq.write_table(pa.table({"body": [""], **own}), "a.parquet", flavor="spark", store_schema=False)
    row = cells(resolve("a.parquet --column body --to csv"))[1]
    assert row[1:4] == ["9999-12-31 00:00:00.000000", "[0.1]", "0.0000000000"]


def test_a_partitioned_dataset_keeps_the_columns_in_its_folders(resolve):
    frame = pd.DataFrame({"body": [SARI] * 2, "desk": ["007", "a b/c"], "paid": pd.array([True, None], "boolean")})
    frame.to_parquet("run=1/news", partition_cols=["desk", "paid"], basename_template="part{i}.parquet")
    for name in ("_SUCCESS", "_common_metadata", "._SUCCESS.crc"):
        save(f"run=1/news/{name}", "")
    wanted = [["007", "true"], ["a b/c", None]]
    found = records(resolve("run=1/news --column body"))
    assert [[record["desk"], record["paid"]] for record in found] == wanted and not resolve.said
    assert found[0]["doc_key"] == "desk=007/paid=true/part0-1" and "run" not in found[0]
    resolve("run=1/news --column body -o out.parquet")
    written = pd.read_parquet("out.parquet")
    assert written["desk"].tolist() == ["007", "a b/c"] and written["paid"].isna().tolist() == [False, True]
    resolve("run=1/news --column body --mention-rows -o out.parquet")
    assert pq.read_table("out.parquet")["desk"].to_pylist() == ["007", "007", "a b/c", "a b/c"]


def test_the_parts_of_a_table_may_differ_in_what_is_empty(resolve):
    required = pa.schema([pa.field("body", pa.string(), nullable=False), ("note", pa.null())])
    pq.write_table(pa.table({"body": [SARI], "note": [None]}, required), "a.parquet")
    pq.write_table(pa.table({"body": [None, SARI], "note": ["x", "y"]}), "b.parquet")
    pq.write_table(pa.table({"body": [SARI], "note": [1]}), "c.parquet")
    resolve("a.parquet b.parquet c.parquet --column body -o out.parquet", ["'note' holds int64, and not string"])
    assert pq.read_table("out.parquet")["note"].to_pylist() == [None, "x", "y"]


@pytest.mark.parametrize("size", [0, 3, -20])
def test_parquet_that_is_cut_short_is_named(resolve, typed, size):
    save("a.parquet", Path("t.parquet").read_bytes()[:size])
    resolve("a.parquet --column body -o out.csv", ["a.parquet: cannot be read as Parquet"])
    assert not Path("out.csv").exists()


def test_parquet_that_changes_during_the_run_is_noticed(resolve, typed, monkeypatch):
    write = parquet.write

    def change_and_write(*arguments):
        pq.write_table(typed.take([1, 0, 2]), "t.parquet")
        write(*arguments)

    monkeypatch.setattr(parquet, "write", change_and_write)
    with pytest.raises(CorefError, match="has changed during this run"):
        resolve("t.parquet --column body -o out.parquet")
    assert not Path("out.parquet").exists()


@pytest.mark.parametrize(("source", "suffix"), [("t.csv", "csv"), ("t.csv", "jsonl"), ("t.parquet", "parquet")])
def test_an_interrupted_table_resumes(resolve, typed, monkeypatch, source, suffix):
    monkeypatch.setattr(inputs, "_BATCH_ITEMS", 1)
    resolve(f"{source} --column body -o whole.{suffix}")
    resolve_batch, done = work.resolve_batch, []

    def interrupt_once(batch, **options):
        done.append(batch[0][0])
        if done == [1, 2, 3]:
            raise InterruptedError
        return resolve_batch(batch, **options)

    monkeypatch.setattr(work, "resolve_batch", interrupt_once)
    with pytest.raises(InterruptedError):
        resolve(f"{source} --column body -o out.{suffix}")
    assert not Path(f"out.{suffix}").exists()
    resolve(f"{source} --column body -o out.{suffix}")
    assert done == [1, 2, 3, 3]
    assert Path(f"out.{suffix}").read_bytes() == Path(f"whole.{suffix}").read_bytes()


CELL = st.text(' a,;\t|"\r\n=é\u2028\ufeff', max_size=6)


@given(st.lists(st.lists(CELL, min_size=2, max_size=2)), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]))
def test_any_cells_survive_writing_and_reading(rows, separator, line_end):
    data = delimited.write([["id", "text"], *rows], separator, line_end).encode()
    header, *found = delimited.read(io.BytesIO(data), "a", "csv", TableOptions("text"))
    assert (header.separator, header.line_end, [row.cells for row in found]) == (separator, line_end, rows)


@given(st.lists(st.sampled_from([b"a", b",", b"\t", b'"', b"\n", b"\r", b"\xff", b"\0", b"sep="])), st.booleans())
def test_any_bytes_give_whole_rows_or_a_clear_error(pieces, with_header):
    stream = io.BytesIO(b"a,b\n" * with_header + b"".join(pieces))
    try:
        header, *found = delimited.read(stream, "a", "csv", TableOptions("a"))
    except CorefError as error:
        assert str(error).startswith("a:")
    else:
        assert all(isinstance(row, CorefError) or len(row.cells) == len(header.names) for row in found)


NAMES = st.lists(st.sampled_from(["a", "b", "x_a", "x_a_2"]))


@given(NAMES, NAMES)
def test_free_names_are_distinct(wanted, taken):
    names = free_names(wanted, taken, "x_")
    assert len(set(names) - set(taken)) == len(wanted)
    assert all(names[wanted.index(name)] == name for name in set(wanted) - set(taken))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([SARI, None, float("nan")], index=[9, 9, 1], dtype=object),
        pd.Series([SARI, None, None], dtype="string"),
        pa.chunked_array([[SARI, None], [None]]),
        [SARI, pd.NaT, float("nan")],
    ],
)
def test_missing_values_give_empty_results(indonesian, column):
    results = list(indonesian.resolve_many(column))
    assert [result.resolved_text() for result in results] == [RESOLVED, "", ""]


def test_a_bad_value_is_named_by_its_row(indonesian):
    with pytest.raises(CorefError, match=r"row 'b' \(int\): expected a text"):
        list(indonesian.resolve_many(pd.Series([SARI, 7], index=["a", "b"])))
    with pytest.raises(CorefError, match=r"row 1 \(dict\): a document needs"):
        list(indonesian.resolve_many([SARI, {"body": SARI}]))
    with pytest.raises(CorefError, match=r"^expected a text"):
        indonesian.resolve(None)


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        (pd.DataFrame({"id": [1], "body": [SARI]}), r"table\[NAME\]; the columns are 'id', 'body'"),
        (pa.table({"body": [SARI]}), "the columns are 'body'"),
        ({"a": SARI}, r"texts.values\(\)"),
    ],
)
def test_a_whole_table_or_a_dict_is_refused_at_once(indonesian, table, advice):
    with pytest.raises(CorefError, match=advice):
        indonesian.resolve_many(table)
