import shutil

import pytest
from click.testing import CliRunner

from fieldlock.cli.main import fieldlock


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(fieldlock, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def edited(tmp_path):
    """A copy of an example's folder, with one edit."""

    def edited(name, old, new, example="policy"):
        folder = shutil.copytree(f"examples/{example}", tmp_path / example)
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))
        return folder

    return edited
