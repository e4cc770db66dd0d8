import pytest

from tests.sources.repo import chart


@pytest.mark.parametrize("name", ["Chart.yaml", "values.yaml"])
def test_a_file_that_helm_cannot_load_is_reported_at_its_line(repo, name):
    repo.commit(files := chart("web"))
    text = files[f"web/{name}"]
    repo.write({f"web/{name}": f"{text}```\n"})
    (gap,) = repo.plan().report["gaps"]
    assert (gap["file"], gap["line"], gap["broken"]) == (f"web/{name}", text.count("\n") + 1, True)
    assert "code fence" in gap["reason"]
