import pytest

from minigate.work import runner


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(runner, "cpu_count", lambda: 2)
