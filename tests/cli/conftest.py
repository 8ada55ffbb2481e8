import numpy as np
import pytest

from minigate import cli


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
