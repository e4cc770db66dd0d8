import difflib
import random
import subprocess

import pytest

from fieldlock.report.line_diff import unified_diff


def edited(lines, rng, edits, words):
    lines = list(lines)
    for _ in range(edits):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.choice((0, 1, 1, 5))] = [f"w{rng.randrange(words)}" for _ in range(rng.choice((0, 1, 3)))]
    return lines


def changes_in(diff):
    return sum(line[0] in "+-" for line in diff)


@pytest.mark.parametrize("seed", range(60))
def test_git_applies_the_diff_and_gets_the_new_text(tmp_path, seed):
    rng = random.Random(seed)
    words = rng.choice((2, 10, 100_000))
    old = [f"w{rng.randrange(words)}" for _ in range(rng.choice((0, 1, 10, 600)))]
    new = [*edited(old, rng, rng.choice((1, 4, 200)), words), *["end"] * (seed % 2)]
    diff = list(unified_diff(old, new))
    (tmp_path / "text").write_text("".join(f"{line}\n" for line in old))
    if diff:
        patch = "".join(f"{line}\n" for line in ("--- a/text", "+++ b/text", *diff))
        subprocess.run(["git", "apply"], input=patch, text=True, cwd=tmp_path, check=True)
    assert (tmp_path / "text").read_text().splitlines() == new


@pytest.mark.parametrize("seed", range(30))
def test_distinct_lines_give_what_difflib_gives(seed):
    rng = random.Random(seed)
    old = [f"line {number}" for number in range(40)]
    new = edited(old, rng, 4, 10**9)
    assert list(unified_diff(old, new)) == list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]


def test_a_few_edits_among_repeated_lines_stay_a_few():
    rng = random.Random(1)
    old = [f"w{rng.randrange(5)}" for _ in range(5000)]
    new = ["w1", *old[:2000], *old[2003:4990], "w2", *old[4990:]]
    assert changes_in(unified_diff(old, new)) == 5


def test_a_long_insertion_of_common_lines_removes_nothing():
    old = [line for number in range(200) for line in (f"- name: job{number}", "  enabled: true")]
    new = [*old[:100], *["  enabled: true"] * 300, *old[100:]]
    assert changes_in(unified_diff(old, new)) == 300
