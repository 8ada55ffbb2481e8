import gzip
import io
import os
import zipfile
from unittest.mock import patch

import pandas as pd
import pytest

HEADER = "code;=big;other;y"
ROWS = [
    "020;1,50;3;1,0",
    "060;;1;NA",
    "=1+1;-3,00;2;-3",
    ' 060 ;"9007199254740993";1;7e0',
    "020;2;5;2",
]
TEXT = "Title\n" + "\n".join([HEADER, *ROWS]) + "\n;;;\n"


@pytest.fixture
def write(select, tmp_path):
    def run(name, text=TEXT, **settings):
        line = "--method", "pearson", "--keep", "code", "=big", "--output", tmp_path / name
        return select(text, *line, **settings)

    return run


def without_other(row):
    cells = row.replace('"', "").split(";")
    return ";".join([*cells[:2], cells[3]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_cell_is_as_it_was(write, tmp_path, encoding):
    code, _, err = write("out.csv", encoding=encoding)
    assert (code, "look like formulas" in err) == (0, True)
    expected = "".join(without_other(row) + os.linesep for row in [HEADER, *ROWS])
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_other_formats(write, tmp_path):
    for name in "out.tsv.gz", "out.parquet", "out.xlsx":
        write(name)
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).startswith(b"code\t=big\ty")
    sheet = pd.read_excel(tmp_path / "out.xlsx", engine="calamine", dtype=object, na_filter=False)
    assert sheet.iloc[2].to_dict() == {"code": "=1+1", "=big": "-3,00", "y": -3}
    assert sheet["=big"][3] == "9007199254740993"
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert pd.read_parquet(tmp_path / "out.parquet").code.tolist()[:2] == ["020", "060"]


def test_text_from_a_typed_file_does_not_become_a_formula(command, tmp_path):
    frame = pd.DataFrame(
        {"@a": ["=1+1", "-2", "-x", "b"], "n": pd.array([2**60 + 1, None, 3, 4]), "y": [1, 2, 3, 5]}
    )
    frame.to_parquet(file := tmp_path / "t.parquet")
    for name in "out.csv", "out.parquet":
        command(
            "select",
            file,
            "--target",
            "y",
            "-k",
            2,
            "--method",
            "pearson",
            "--output",
            tmp_path / name,
        )
    assert (tmp_path / "out.csv").read_text().split() == [
        "'@a,n,y",
        f"'=1+1,{2**60 + 1},1",
        "-2,,2",
        "'-x,3,3",
        "b,4,5",
    ]
    back = pd.read_parquet(io.BytesIO((tmp_path / "out.parquet").read_bytes()))
    assert back.to_csv() == frame.to_csv()


@pytest.mark.parametrize("option", ["--output", "--report"])
def test_the_input_is_never_replaced(select, text, tmp_path, option):
    select(text, "--method", "pearson")
    (tmp_path / "link.csv").symlink_to(tmp_path / "table.csv")
    for name in "table.csv", "link.csv":
        code, out, err = select(text, option, tmp_path / name)
        assert (code, out, "would replace the input" in err) == (1, "", True)
    assert (tmp_path / "table.csv").read_text("utf-8") == text


def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(write, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with patch.object(os, "fsync", side_effect=KeyboardInterrupt):
        assert write("out.csv")[0] == 130
    assert sorted(os.listdir(tmp_path)) == ["out.csv", "table.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_a_workbook_keeps_its_types(command, mixed, tmp_path):
    frame = mixed.X[["size", "seen", "member", "town"]].assign(y=mixed.y).round({"size": 3, "y": 3})
    frame.to_excel(file := tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    for name in "out.xlsx", "out.parquet", "out.csv":
        line = "--target", "y", "-k", 4, "--method", "pearson", "--output", tmp_path / name
        assert "formulas" not in command("select", file, *line)[2]
    assert pd.read_excel(tmp_path / "out.xlsx", engine="calamine").equals(
        pd.read_excel(file, engine="calamine")
    )
    assert [each.kind for each in pd.read_parquet(tmp_path / "out.parquet").dtypes] == list("fMbOf")
