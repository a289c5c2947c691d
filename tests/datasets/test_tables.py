import contextlib
import csv
import datetime
import json
import os
import unicodedata

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from groundling.datasets import read_dataset
from groundling.datasets.rows import seconds
from groundling.errors import GroundlingError
from groundling.media.text_files import MAX_FILE_LENGTH

EXPECTED = [("images/a.jpg", "a mug, left"), ("images/café.jpg", "a café table")]
CSV = 'file_name,text\nimages/a.jpg,"a mug, left"\nimages/café.jpg,a café table\n'
BARE = "file_name,text\nimages/a.jpg,a mug, left\nimages/café.jpg,a café table\n"
JSONL = "".join(json.dumps({"file_name": name, "text": text}) + "\n" for name, text in EXPECTED)


def delimited(by):
    return "".join(f"{name}{by}{text}\n" for name, text in [("file_name", "text"), *EXPECTED])


FORMS = {
    "clean.csv": CSV,
    "semicolons.csv": delimited(";"),
    "sep-line.csv": "sep=;\n" + delimited(";"),
    "tabs.csv": delimited("\t"),
    "tabs.txt": delimited("\t"),
    "pipes.CSV": delimited("| "),
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "names.csv": CSV.replace("file_name,text", " Image Path , CAPTION "),
    "title.csv": "Photos, with text; 2024\n\n" + delimited(";"),
    "title-like-a-header.csv": "Captions\n" + CSV,
    "empty-rows.csv": "\n,\n" + CSV.replace("\n", "\n,\n\n"),
    "empty-columns.csv": "".join(f",{line},,\n" for line in CSV.splitlines()),
    "line-break.csv": CSV.replace("mug, left", "mug,\r\nleft"),
    "decomposed-accents.csv": unicodedata.normalize("NFD", CSV),
    "backslashes.csv": CSV.replace("images/", ".\\Images\\"),
    "another-machine.csv": CSV.replace("images/", "C:\\Users\\me\\set\\images\\"),
    "bare-names.csv": CSV.replace("images/", ""),
    "no-header.csv": CSV.partition("\n")[2],
    "no-header-semicolons.csv": delimited(";").partition("\n")[2],
    "no-header-last-delimiter.csv": delimited(";").partition("\n")[2].replace("\n", ";\n"),
    "wide-letters.csv": CSV.replace("images/a", "images/\uff41"),
    "header-again.csv": CSV.replace('left"\n', 'left"\n\ufefffile_name,text\n'),
    "unquoted-comma.csv": BARE,
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "names.jsonl": JSONL.replace("file_name", "Image").replace("text", "caption"),
    "other-keys.jsonl": JSONL.replace("}", ', "caption": "no", "image": 7, "truth": "ignored"}'),
    "list.json": json.dumps([json.loads(line) for line in JSONL.splitlines()], indent=1),
    "list.jsonl": json.dumps([json.loads(line) for line in JSONL.splitlines()], indent=1),
    "misnamed.json": JSONL,
}


@pytest.fixture(autouse=True)
def photos(put):
    for name, _ in EXPECTED:
        put(name)


def pairs(data, **options):
    dataset = read_dataset(data, **options)
    assert dataset.skipped == []
    return [(example.source.name, example.text) for example in dataset.examples]


@pytest.mark.parametrize("name", FORMS)
def test_tables_as_people_save_them(put, name):
    assert pairs(put(name, FORMS[name])) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("name", ["windows.csv", "tabs.txt"])
def test_tables_as_windows_saves_them(put, name, encoding):
    assert pairs(put(name, FORMS[name].lstrip("\ufeff").encode(encoding))) == EXPECTED


def test_an_accent_far_into_a_windows_file(put):
    content = "file,text\n" + f"images/a.jpg,{'a mug ' * 1000}\n" * 200 + "images/a.jpg,a café"
    assert pairs(put("a.csv", content.encode("cp1252")))[-1] == ("images/a.jpg", "a café")


def test_workbook_escapes_are_undone(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Photo", "Caption"], ["images/a.jpg", "a mug,_x000D_\nleft"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == EXPECTED[:1]


def test_workbook_with_a_cover_sheet_a_title_and_a_time(tmp_path, put):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the photos"])
    sheet = book.create_sheet("Captions")
    for row in [["My photos"], [], ["Photo", "Caption", "Start"], *EXPECTED]:
        sheet.append(row)
    sheet.append([put("a.mp4", b"").name, "a dog", datetime.time(0, 1, 2, 500000)])
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx")[:2] == EXPECTED
    assert read_dataset(tmp_path / "a.xlsx").examples[2].source.start == 62.5
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(GroundlingError, match="several sheets"):
        read_dataset(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("header", "row", "option", "choice"),
    [
        ("file,caption,description\n", "images/a.jpg,a mug,no", "text-column", "Caption"),
        ("file,Beschreibung\n", "images/a.jpg,a mug", "text-column", "beschreibung"),
        ("image,path,text\n", "no.jpg,images/a.jpg,a mug", "file-column", "path"),
        ("Datei,text\n", "images/a.jpg,a mug", "file-column", "Datei"),
        ("", "images/a.jpg,7,a mug", "text-column", "3"),
    ],
)
def test_the_option_that_a_message_names_settles_it(put, header, row, option, choice):
    table = put("a.csv", header + row)
    with pytest.raises(GroundlingError, match=f"--{option}"):
        read_dataset(table)
    assert pairs(table, **{option.replace("-", "_"): choice}) == [("images/a.jpg", "a mug")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.encode() + b"\x81\x00\xd8\x00\xd8\x81", "save it again as UTF-8"),
        ("a.csv", CSV.replace('left"', "left"), "line 2 opens a quote"),
        ("a.csv", "", "Found no photos or clips with captions"),
        ("a.csv", CSV.replace(".jpg", ".png"), "Left out 2, first images/a.png: no such file"),
        ("a.jsonl", JSONL.replace("text", "words"), "'words'; name it with --text-column"),
        ("a.xlsx", CSV, "not a workbook"),
        ("a.ods", CSV, "captions come as"),
    ],
)
def test_unreadable_tables_name_the_cause(put, name, content, message):
    with pytest.raises(GroundlingError, match=message):
        read_dataset(put(name, content))


def test_the_line_limit(put):
    with pytest.raises(GroundlingError, match="line 3 is past the limit of 16,000,000"):
        read_dataset(put("a.jsonl", JSONL + "x" * (MAX_FILE_LENGTH + 1)))


def test_bad_rows_are_listed_and_the_rest_goes_on(put):
    bad = [
        '{"file_name": "gone.jpg", "text": "x"}',
        '{"file_name": "gone.jpg", "text": "y"}',
        '{"file_name": "images/a.jpg", "text": " "}',
        '{"text": "x"}',
        '{"file_name": "images/a.jpg", "te',
    ]
    table = put("a.jsonl", "\n".join(bad) + "\n" + JSONL)
    dataset = read_dataset(table)
    assert [example.text for example in dataset.examples] == [text for _, text in EXPECTED]
    assert dataset.skipped == [
        ("gone.jpg", "no such file"),
        ("a.jsonl, line 3", "it has no caption"),
        ("a.jsonl, line 4", "it names no file"),
        ("a.jsonl, line 5", "it is not a JSON object"),
    ]
    assert read_dataset(table, need_text=False).examples[0].text == ""


def test_two_files_from_another_machine_do_not_become_one(put):
    put("a.jpg")
    dataset = read_dataset(put("a.csv", "file,text\nC:\\cats\\a.jpg,a cat\nC:\\dogs\\a.jpg,a dog"))
    assert [example.text for example in dataset.examples] == ["a cat"]
    assert dataset.skipped == [("C:\\dogs\\a.jpg", "no such file")]


def test_groups_splits_and_lists_of_captions(put):
    rows = [
        {"file_name": "images/a.jpg", "text": ["one", "two"], "group": 0, "split": "train"},
        {"file_name": "images/café.jpg", "text": "three", "split": "test"},
    ]
    table = put("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert [example.group for example in read_dataset(table, split="all").examples] == [
        "0",
        "0",
        "images/café.jpg",
    ]
    assert pairs(table, split="test") == [("images/café.jpg", "three")]
    with pytest.raises(GroundlingError, match="choose among test, train"):
        read_dataset(table, split="val")


@pytest.mark.parametrize("start", ["83.5", "83,5", "83.5 s", "1:23.5", "00:01:23,500"])
def test_times_as_people_write_them(put, start):
    put("a.mp4", b"")
    dataset = read_dataset(put("a.csv", f"video;text;Start (s);End\na.mp4;a dog;{start};90"))
    assert (dataset.examples[0].source.start, dataset.examples[0].source.end) == (83.5, 90)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start_ms,end_ms", "1500,4000"),
        ("Start time (ms),endMillis", "1500,0:00:04"),
        ("from,to", "1.5,4"),
        ("from_ms,to_sec", "1500,4"),
        ("start,end", "1500 ms,4000ms"),
        ("start_min,end_min", "0.025,4 s"),
        ("start,duration", "1.5,2.5"),
    ],
)
def test_time_columns_in_other_words_and_units(put, header, cells):
    put("a.mp4", b"")
    (example,) = read_dataset(put("a.csv", f"video,text,{header}\na.mp4,a dog,{cells}")).examples
    assert (example.source.start, example.source.end) == (1.5, 4)


@pytest.mark.parametrize("start", ["1,200.5", "1.200,5", "1 200,5", "1'200.5", "\uff11200.5"])
def test_thousands_that_can_be_read_in_only_one_way(start):
    assert seconds(start) == 1200.5


def test_a_file_has_one_name_where_the_system_ignores_case(put, monkeypatch):
    is_file = os.path.isfile
    monkeypatch.setattr(
        os.path, "isfile", lambda path: is_file(str(path).replace("A.JPG", "a.jpg"))
    )
    table = put("a.csv", "file,text,group\nimages/A.JPG,one,1.0\nimages/a.jpg,two,1")
    assert {(e.source.name, e.group) for e in read_dataset(table).examples} == {
        ("images/a.jpg", "1")
    }


def test_a_file_that_is_listed_by_its_full_path_is_not_read_twice(tmp_path, put):
    put("a.csv", f"file,text\n{tmp_path / 'images/a.jpg'},a mug")
    assert [text for _, text in pairs(tmp_path, need_text=False)] == ["a mug", ""]


@pytest.mark.parametrize("header", ["caption,caption2,caption3", "Text 1,Text 2,Text 3"])
def test_numbered_caption_columns_are_all_read(put, header):
    table = put("a.csv", f"image,{header}\nimages/a.jpg,one,,three")
    assert [text for _, text in pairs(table)] == ["one", "three"]
    assert pairs(table, text_column=header.split(",")[2]) == [("images/a.jpg", "three")]


def test_columns_that_are_not_used_are_named(put, capsys):
    pairs(put("clean.csv", CSV))
    assert capsys.readouterr().err == ""
    pairs(put("a.csv", "file,text,first_frame\nimages/a.jpg,a mug,7"))
    pairs(put("a.jsonl", JSONL.replace("}", ', "onset": 7}')))
    first, second = capsys.readouterr().err.splitlines()
    assert ("'first_frame'" in first, "'onset'" in second) == (True, True)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_caption_past_the_limit_costs_only_its_row(put, name):
    content = {"a.csv": CSV, "a.jsonl": JSONL}[name].replace("mug", "mug " * 50_000)
    dataset = read_dataset(put(name, content))
    assert [example.text for example in dataset.examples] == ["a café table"]
    assert dataset.skipped == [
        ("images/a.jpg", "a caption is past the limit of 100,000 characters")
    ]


@pytest.mark.parametrize("start", ["1,234", "-1", "nan", "1e999", "soon", "9999"])
def test_unsound_times_are_not_guessed(put, start):
    put("a.mp4", b"")
    dataset = read_dataset(put("a.csv", f"video;text;start;end\na.mp4;x;{start};2000\na.mp4;y;;"))
    assert [example.text for example in dataset.examples] == ["y"]
    assert dataset.skipped[0].name == "a.csv, line 2"


reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@reusing_files
@given(
    st.lists(st.text('ab,;|\t\n"é ', min_size=1).filter(str.strip), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_captions_survive_a_csv_writer(tmp_path, texts, delimiter):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [("file_name", "text")] + [("images/a.jpg", text) for text in texts]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert pairs(tmp_path / "a.csv") == [("images/a.jpg", " ".join(t.split())) for t in texts]


@reusing_files
@given(st.sampled_from(sorted(FORMS)), st.integers(0, 120), st.text(max_size=6))
def test_any_edit_gives_real_files_or_one_line(put, name, at, junk):
    with contextlib.suppress(GroundlingError):
        dataset = read_dataset(put(name, FORMS[name][:at] + junk + FORMS[name][at + 2 :]))
        assert all(example.text and example.source.path.is_file() for example in dataset.examples)
