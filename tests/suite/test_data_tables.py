"""Tables as people save them give the right values, or a message that names the cause."""

import gzip
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hotkernels.bench.data import DataError, load, split
from sklearn.datasets import dump_svmlight_file

X = [[1.5, 20], [-2.25, 7], [0.5, 1300], [4, 7], [5.75, 0], [6, -3]]
LABELS = ["cat", "dog", "cat", "dog", "dog", "cat"]
BODY = "1.5,20,cat\n-2.25,7,dog\n0.5,1300,cat\n4,7,dog\n5.75,0,dog\n6,-3,cat\n"
TABLE = "size,mass,kind\n" + BODY
GERMAN = TABLE.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(X, columns=["size", "mass"]).assign(kind=LABELS)


@pytest.fixture
def read(tmp_path):
    def read(text, label_column=None, name="pets.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(str(tmp_path / name), label_column)

    return read


def with_first_column(name, values):
    return name + "".join(
        f"{cell}{line}\n"
        for cell, line in zip(["", *(f"{v}," for v in values)], TABLE.splitlines(), strict=True)
    )


SAME_TABLE = {
    "plain": TABLE,
    "no header": BODY,
    "tabs": TABLE.replace(",", "\t"),
    "spaces": TABLE.replace(",", " "),
    "aligned with spaces": "  " + TABLE.replace(",", "   ").replace("\n", " \n  "),
    "spaces below a title": "Pets\n" + TABLE.replace(",", " "),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "stray tabs": TABLE.replace(",", "\t").replace("7\t", "7\t\t"),
    "a row of units": "size,mass,kind\ncm,kg,\n" + BODY,
    "rows without a label": TABLE + "1,2,\n3,4,?\n5,6,NA\n7,8\n",
    "bars": TABLE.replace(",", "|"),
    "semicolons": TABLE.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.partition("\n")[2],
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "BOM, no header": "\ufeff" + BODY,
    "CRLF": TABLE.replace("\n", "\r\n"),
    "CR": TABLE.replace("\n", "\r"),
    "no last line end": TABLE.strip(),
    "blank rows": "\n\n" + TABLE.replace("dog\n", "dog\n\n  \n,,\n"),
    "padded cells": TABLE.replace(",", " , "),
    "trailing separator": TABLE.replace("\n", ",\n"),
    "trailing separator below the header": "size,mass,kind\n" + BODY.replace("\n", ",\n"),
    "empty first column": "," + TABLE.replace("\n", "\n,"),
    "title": "Pets\n\n" + TABLE,
    "title with commas": "Pets, weighed, by us\n" + TABLE,
    "padded titles": "Pets;;\nYear;2024;\n;;\n" + GERMAN,
    "title, no header": "Pets\n" + BODY,
    "separator line": "sep=;\n" + GERMAN,
    "numbers as names": "400,410,kind\n" + BODY,
    "title and numbers as names": "Spectra\n400,410,kind\n" + BODY,
    "positions as names": "0,1,2\n" + BODY,
    "a class as a name": "size,mass,cat\n" + BODY,
    "typographic minus": TABLE.replace("-", "−"),
    "pandas index": FRAME.to_csv(),
    "pandas index, no header": FRAME.to_csv(header=False),
    "pandas index, no names": FRAME.set_axis(range(3), axis=1).to_csv(),
    "pandas index saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "shuffled index": with_first_column(",", [4, 9, 2, 7, 1, 0]),
    "R row names": with_first_column("", "abcdef"),
    "row numbers": with_first_column("sample,", range(1, 7)),
    "R's rownames": with_first_column("rownames,", [85, 86, 87, 4, 10, 11]),
    "free text": with_first_column("remark,", [f"seen on day {day}" for day in range(6)]),
    "an empty column": with_first_column("remark,", [""] * 6),
    "IDs": with_first_column("PetId,", [17, 4, 99, 23, 5, 8]),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_spelling_gives_the_same_data(read, text):
    dataset = read(text)
    assert (dataset.name, dataset.X.tolist(), list(dataset.labels)) == ("pets.csv", X, LABELS)


def test_gzipped_table(read):
    assert read(gzip.compress(TABLE.encode()), name="pets.csv.gz").X.tolist() == X


@pytest.mark.parametrize(("header", "column"), [(True, "kind"), (True, "1"), (False, "1")])
def test_label_column_by_name_or_number(read, header, column):
    text = FRAME[["kind", "size", "mass"]].to_csv(index=False, header=header)
    dataset = read(text, column)
    assert (dataset.X.tolist(), list(dataset.labels)) == (X, LABELS)


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["10", "9", "-1"], ("-1", "9", "10")),
        (["1", "1.0", "2.000e+00"], ("1", "2")),
        (["007", "7"], ("007", "7")),
        (["1.1", "1.10"], ("1.1", "1.10")),
        (["9007199254740992", "9007199254740993"], ("9007199254740992", "9007199254740993")),
        (["None", "True"], ("None", "True")),
        (['"a, b; c"', "<b>猫</b>"], ("<b>猫</b>", "a, b; c")),
        (["café", "cafe\u0301", "tea"], ("café", "tea")),
    ],
)
def test_labels_may_be_any_values(read, written, classes):
    assert read("x,y\n" + "".join(f"0.5,{label}\n" for label in written * 3)).classes == classes


def test_the_case_of_a_label_column_counts_only_between_namesakes(read):
    rows = "".join(f"{i % 2},{i / 7},{'ab'[i % 3 > 0]}\n" for i in range(30))
    assert set(read(f"Kind,size,other\n{rows}", "kind").labels) == {0, 1}
    assert set(read(f"Kind,size,kind\n{rows}", "kind").labels) == {"a", "b"}


def test_true_and_false_are_features(read):
    dataset = read("wet,y\n" + "True,a\nfalse,b\n\n" * 3)
    assert dataset.X.ravel().tolist() == [1, 0] * 3


def test_a_first_row_that_counts_up_is_data_below_a_header(read):
    assert read("x,y\n" + "0,1\n5,0\n" * 3).X.ravel().tolist() == [0, 5] * 3


def test_features_that_only_resemble_an_index_are_kept(read):
    for name, values in [("index,", np.arange(6) + 0.5), ("shop_id,", [1, 1, 2, 2, 3, 3])]:
        assert read(with_first_column(name, values)).X[:, 0].tolist() == list(values)


def test_notes_say_how_the_table_was_read(read):
    assert read("Pets\n" + SAME_TABLE["IDs"]).notes == (
        "The labels are in column 'kind'.",
        "The data starts in row 3.",
        "Left out column 'PetId', which only identifies the rows.",
    )


def test_a_late_decimal_comma_is_read(read):
    assert read("x;y\n" + "1;a\n2;b\n" * 200 + "2,5;a\n").X[-1, 0] == 2.5


@pytest.mark.parametrize("name", ["pets.xlsx", "pets.parquet", "pets.arff", "pets.libsvm"])
def test_other_formats(read, tmp_path, name):
    path, labels = tmp_path / name, LABELS
    if name.endswith("xlsx"):
        FRAME.to_excel(path, startrow=2)
    elif name.endswith("parquet"):
        FRAME.to_parquet(path)
    elif name.endswith("arff"):
        kinds = {"size": "numeric", "mass": "real", "kind": "{cat,dog}"}
        header = "".join(f"@attribute {column} {kind}\n" for column, kind in kinds.items())
        path.write_text(f"% pets\n@relation pets\n{header}@data\n{BODY}")
    else:
        labels = [1 if label == "cat" else -1 for label in LABELS]
        dump_svmlight_file(np.array(X), labels, str(path), zero_based=False, comment="pets")
    dataset = load(str(path))
    assert (dataset.X.tolist(), list(dataset.labels)) == (X, labels)
    with pytest.raises(DataError, match=f"^{name}: it cannot be read as"):
        read(path.read_bytes()[:-30] + b"\n1 2:x\n", name=name)


def test_a_missing_reader_is_named(read, monkeypatch):
    monkeypatch.setattr(pd, "read_parquet", mock.Mock(side_effect=ImportError))
    with pytest.raises(DataError, match=r"pip install .hotkernels\[tables\]"):
        read(b"PAR1", name="pets.parquet")


@pytest.mark.parametrize("gap", ["", "?", "NA", " n/a "])
def test_gaps_are_filled_from_the_training_rows(read, gap):
    rows = [f"{gap if n % 5 == 0 else n * n},{n % 2}\n" for n in range(40)]
    splits = split(read("x,y\n" + "".join(rows)))
    mean = np.mean([row * row for row in splits.rows[0] if row % 5])
    assert splits.treatments == {
        "column 'x'": f"standardized; 8 gaps filled with the mean, {mean:.4g}"
    }
    for rows, part in zip(splits.rows, (splits.train, splits.validation, splits.test), strict=True):
        assert (abs(part.X[:, 0]) < 1e-6).tolist() == (rows % 5 == 0).tolist()


@pytest.mark.parametrize("header", ["hue,grade,kind\n", ""])
def test_text_is_one_hot_encoded_and_rare_levels_are_pooled(read, header):
    hues = ["red", " Red. ", "blue", "?"] * 100 + [f"tint {chr(97 + n)}" for n in range(20)]
    rows = [f"{hue},{'ab'[n % 2]},{'xyz'[n % 3]}\n" for n, hue in enumerate(hues)]
    splits = split(read(header + "".join(rows)))
    assert sum(map(len, splits.rows)) == 420
    assert splits.train.X.shape[1] == 4 + 2
    assert (splits.test.X.sum(axis=1) == 2).all()
    rare = (splits.rows[0] >= 400).sum()
    assert f"{rare} rare ones are pooled; 100 gaps" in next(iter(splits.treatments.values()))


def test_grades_such_as_3_plus_are_text(read):
    assert read("rooms,y\n" + "1,a\n2,b\n3+,a\n" * 5).columns[0].is_text


@pytest.mark.parametrize(("first", "rows"), [(",,cat", 7), ("1.5,20", 6)])
def test_a_first_row_with_gaps_is_data(read, first, rows):
    dataset = read(f"{first}\n{BODY}")
    assert (len(dataset.X), dataset.notes[1]) == (rows, "The data starts in row 1.")


def test_what_is_left_out_is_counted_and_named(read):
    splits = split(read(TABLE + BODY + "1,1,emu\n2,2,NA\n3,3,\n"))
    assert splits.classes == ("cat", "dog")
    assert splits.notes[-2:] == (
        "Left out 2 rows without a label ('NA').",
        "Left out the classes with fewer than 3 rows, too few to split: 'emu'.",
    )


def test_chosen_classes_do_not_suffer_from_the_others(tmp_path):
    (tmp_path / "pets.csv").write_text(TABLE + "".join(f"1,1,pet {n}\n" for n in range(9)))
    assert split(load(str(tmp_path / "pets.csv"), classes=("cat", "dog"))).classes == ("cat", "dog")


def test_a_column_that_gives_the_label_away_is_named(read):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.03
    frame = pd.DataFrame({"noise": rng.random(400), "fee": y * 5 + rng.random(400)})
    text = frame.assign(letter=np.where(y, "sent", "no"), y=y).to_csv(index=False)
    assert split(read(text)).giveaways == {"column 'fee'": 1, "column 'letter'": 1}


REFUSED = [
    ("", "it is empty"),
    ("size,mass,kind\n", "no rows below its header"),
    (TABLE.replace(",", ""), "one column"),
    (TABLE.replace("4,7", "4").replace(",", " "), "row 5 has too few cells"),
    ("Pets\n\n" + TABLE.replace("4,7", "\nbig,7"), "row 8, column 'size': 'big' is not a number"),
    (TABLE.replace("4,7", "4,inf"), "row 5, column 'mass': inf is too large"),
    (TABLE.replace("4,7", "4,heavy"), "row 5, column 'mass': 'heavy' is not a number"),
    ("cost,y\n" + "".join(f"${n}.50,{n % 2}\n" for n in range(40)), "row 2, .* without units"),
    (TABLE + TABLE, "row 8, column 'size': 'size' is not a number"),
    # A faulty first row is neither a title nor a header.
    ("big,20,cat\n" + BODY, "row 1, column 1: 'big' is not a number"),
    ("size,mass,kind\nbig,heavy,cat\n" + BODY, "row 2, column 'size': 'big' is not a number"),
    ("0,1,2\n" + "1,1,2\n3,0,1\n" * 3, "row 1 could be a header or data"),
    (TABLE.replace("4,7,dog", "4,7,dog,9"), "row 5 has a value in column 4"),
    (TABLE + BODY * 30 + "4,7,dog,9\n", "too many cells .* line 188"),
    ("1" * 200_000 + "x", "one column"),
    (TABLE + '4,7,"dog\n', "unclosed quote"),
    ("size,kind\n" + "1,5,cat\n2,5,dog\n" * 3, "row 2 has 3 cells, but the header has 2"),
    ("x;y\n" + "987;a\n1.234;b\n" * 3, "row 3: '1.234' could have decimals or a thousands"),
    ("x,y\n" + '987,a\n"1,234",b\n' * 3, "row 3: '1,234' could have decimals or a thousands"),
    (GERMAN.replace("1300", "1.300"), "row 4, column 'mass': '1.300' .* thousands"),
    (TABLE.replace("1300", '"1,300"'), "row 4, column 'mass': '1,300' .* thousands"),
    (TABLE.replace("dog", "cat"), "column 'kind' cannot be the labels: every label is 'cat'"),
    (
        FRAME[["kind", "mass", "size"]].to_csv(index=False),
        "'size' cannot .* could be in 'kind'\\.$",
    ),
    ("x,y\n" + "".join(f"7,{i}.5\n" for i in range(9)), "9 of its 9 different values are in fewer"),
    (FRAME[["kind"]].to_csv(), "no column of features"),
    (TABLE.replace("dog", "bête").encode("cp1252"), "row 3 is not UTF-8 text; save it as"),
    (TABLE.encode("utf-16-le"), "not UTF-8 text"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_faulty_or_ambiguous_table_is_refused(read, text, message):
    with pytest.raises(DataError, match=f"^pets.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (TABLE, "type", "no column 'type'; give a number from 1 to 3 or one of 'size', 'mass'"),
        (TABLE, "0", "no column '0'"),
        (BODY, "kind", "there is no header"),
        ("size,kind,kind\n" + BODY, "kind", "2 columns are named 'kind'"),
    ],
)
def test_an_unclear_label_column_is_refused(read, text, column, message):
    with pytest.raises(DataError, match=message):
        read(text, column)


def test_parquet_categories_that_are_numbers_stay_categories(tmp_path):
    stores = pd.Categorical(np.arange(len(FRAME)) % 2 * 7)
    FRAME.assign(size=stores).to_parquet(tmp_path / "stores.parquet")
    assert [c.is_text for c in load(str(tmp_path / "stores.parquet")).columns] == [True, False]


@pytest.mark.parametrize("first", [0, 1])
def test_arff_quotes_only_the_values_that_need_it(tmp_path, first):
    jobs = ["skilled", "'high qualif, or self'"]
    header = (
        f"@relation r\n@attribute job {{{','.join(jobs)}}}\n@attribute 'the class' {{a,b}}\n@data\n"
    )
    rows = "".join(f"{jobs[(first + n) % 2]},{'ab'[n % 3 > 0]}\n" for n in range(30))
    (tmp_path / "jobs.arff").write_text(header + rows)
    assert set(load(str(tmp_path / "jobs.arff")).X[:, 0]) == {"skilled", "high qualif, or self"}
