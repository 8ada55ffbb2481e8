import io

import numpy as np
import pytest
from xlsxwriter import Workbook

from minigate import cli
from minigate.cli.arguments import parse
from minigate.cli.cleaning import load


@pytest.fixture
def command(capsys):
    def run(*arguments):
        code = cli.main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def select(command, tmp_path):
    def run(text, *options, encoding="utf-8", target="y"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return command("select", path, "--target", target, "-k", 2, *options)

    return run


@pytest.fixture
def text(table):
    rows = (",".join(f"{cell:.4f}" for cell in row) for row in np.c_[table.two, table.X])
    return "\n".join(["y,a,größe,c,d,e,f", *rows]) + "\n"


@pytest.fixture
def read(tmp_path):
    def run(content, *options, target="y"):
        (path := tmp_path / "table").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load(parse(["select", str(path), "--target", target, *options]))

    return run


@pytest.fixture
def workbook():
    def write(*sheets, hidden=(), corner=(0, 0), then=lambda book, sheet: None):
        with Workbook(buffer := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
            for at, rows in enumerate(sheets):
                sheet = book.add_worksheet()
                for row, cells in enumerate(rows):
                    sheet.write_row(corner[0] + row, corner[1], cells)
                sheet.hide() if at in hidden else sheet.activate()
            then(book, sheet)
        return buffer.getvalue()

    return write
