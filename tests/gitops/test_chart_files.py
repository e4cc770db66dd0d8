import pytest

from fieldlock.model.errors import InputError
from tests.gitops.repo import chart, plan


@pytest.mark.parametrize("name", ["Chart.yaml", "values.yaml"])
def test_a_file_that_helm_cannot_load_is_reported_at_its_line(repo, name):
    repo.commit(files := chart("web"))
    text = files[f"web/{name}"]
    repo.write({f"web/{name}": f"{text}```\n"})
    (gap,) = repo.plan().report["gaps"]
    assert (gap["file"], gap["line"], gap["broken"]) == (f"web/{name}", text.count("\n") + 1, True)
    assert "code fence" in gap["reason"]


def test_two_archives_are_planned_as_their_folders_would_be(repo, charts):
    old, new = charts.publish("1.0.0"), charts.publish("2.0.0", app="shop")
    folders = (charts.folder / f"web-{version}" for version in ("1.0.0", "2.0.0"))

    planned = plan(old, new, "--release-name=web")

    assert (planned.status, list(planned.actions.values()), planned.gaps) == (1, ["replace"], {})
    assert planned.actions == plan(*folders, "--release-name=web").actions


def test_a_damaged_archive_and_a_broken_values_file_are_named(repo, charts):
    archive = charts.publish("1.0.0")
    (repo.root / "cut.tgz").write_bytes(archive.read_bytes()[:200])
    repo.write({"prod.yaml": "a: 1\n```\n"})

    with pytest.raises(InputError, match=r"^cut\.tgz: this chart archive is damaged"):
        plan(archive, "cut.tgz")
    with pytest.raises(InputError, match=r"^prod\.yaml:2: "):
        plan("/dev/null", archive, "-f", "prod.yaml")
