import pytest

pytest.register_assert_rewrite("programs")


@pytest.fixture(autouse=True)
def work_in_own_folder(tmp_path, monkeypatch):
    """Lets tests use short relative paths, which also keeps a test's name out of the messages it searches."""
    monkeypatch.chdir(tmp_path)
