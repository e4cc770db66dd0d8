"""The working tree and its history, read without writing to the checkout or its index."""

import os
import subprocess
import threading
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

from fieldlock.documents.limits import MAX_FILE_BYTES, TOO_LARGE
from fieldlock.documents.read import ParsedTexts
from fieldlock.inputs.tools import find_program, shortened
from fieldlock.inputs.tree import EntryType, ListedTree, Tree, is_within, load_from_disk
from fieldlock.model.errors import InputError, Location
from fieldlock.system import programs

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_USUAL_BRANCHES = ("origin/main", "origin/master", "main", "master")
_FETCH_HISTORY = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"


class _Blob(NamedTuple):
    mode: str
    id: str


class Commit(NamedTuple):
    id: str
    parent: str
    """The first one, if it is a merge."""
    day: str
    subject: str


class BranchTrees(NamedTuple):
    old: Tree
    new: Tree
    changed: frozenset[str]
    """Every path that may differ."""
    moved_submodules: list[str]


class GitRepository(AbstractContextManager["GitRepository"]):
    """The repository that holds the current folder."""

    def __init__(self) -> None:
        self._git = find_program("git", purpose="plan with --git")
        # A missing object of a partial clone is still fetched, but git must not wait for a password.
        self._environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        self.root = "."
        self.root = self._output("rev-parse", "--show-toplevel").rstrip("\n")
        self.parsed: ParsedTexts = {}
        self.checkout: dict[str, bytes] = {}
        """The files that were read from the checkout. Most are the same on both sides."""
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._pinned: dict[str, Tree | None] = {}

    def __exit__(self, *error: object) -> None:
        if self._reader:
            self._reader.communicate()

    def compare(self, ref: str, *, staged: bool = False) -> BranchTrees:
        """The merge base with `ref`; and the index, or the working tree with its files that are not ignored."""
        is_first_commit = (staged or ref == "HEAD") and self._commit("HEAD") is None
        base = self._empty_tree() if is_first_commit else self._merge_base(ref)
        return self._between(self._blobs(base), self._staged(base)) if staged else self._with_working_tree(base)

    def compare_with_nothing(self) -> BranchTrees:
        """The working tree, as if all of it were new."""
        trees = self._with_working_tree(self._empty_tree())
        files = self._on_disk(sorted(trees.changed)) | self._checked_out_in(_submodules(self._index()))
        return trees._replace(new=_GitTree(self, files, {}, stale=set()), changed=frozenset(files))

    def compare_commit(self, commit: Commit) -> BranchTrees:
        """What a commit did to its branch."""
        return self._between(self._blobs(commit.parent), self._blobs(commit.id))

    def last_commits(self, count: int) -> list[Commit]:
        """Those of the current branch itself, newest first. A merge stands for the commits that it brought in."""
        if self._commit("HEAD") is None:
            return []
        options = ("--first-parent", "--min-parents=1", f"--max-count={count}", "--no-show-signature", "-z")
        records = (
            each.split("\n", 3) for each in self._paths("log", *options, "--format=%H%n%P%n%cs%n%s", "HEAD", "--")
        )
        return [Commit(commit, parents.split()[0], day, subject) for commit, parents, day, subject in records]

    def is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository").strip() == "true"

    def default_branch(self) -> str:
        """What pull requests are most likely merged into, such as `origin/main`."""
        named = self._run("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").stdout
        return next(filter(self._commit, (os.fsdecode(named).strip() or _USUAL_BRANCHES[0], *_USUAL_BRANCHES)), "HEAD")

    def tree_at(self, revision: str) -> Tree | None:
        """The files of a tag or commit that a manifest pins, if this clone has it."""
        if revision not in self._pinned:
            commit = self._commit(revision)
            blobs = self._blobs(commit) if commit else {}
            self._pinned[revision] = _PinnedTree(self, _entries(blobs), blobs, stale=set(blobs)) if commit else None
        return self._pinned[revision]

    def remote_urls(self) -> list[str]:
        return [line.split()[1] for line in self._output("remote", "-v").splitlines() if len(line.split()) > 1]

    def read_blob(self, blob_id: str, location: Location) -> bytes:
        with self._lock:
            if self._reader is None:
                pipe = subprocess.PIPE
                self._reader = programs.start(
                    [self._git, "cat-file", "--batch"], cwd=self.root, env=self._environment, stdin=pipe, stdout=pipe
                )
            requests, answers = self._reader.stdin, self._reader.stdout
            assert requests is not None
            assert answers is not None
            requests.write(f"{blob_id}\n".encode())
            requests.flush()
            header = answers.readline().split()
            if len(header) != 3:
                raise InputError("git does not have the old version of this file", location)
            if int(header[2]) > MAX_FILE_BYTES:
                self._reader.kill()
                self._reader.communicate()
                self._reader = None
                raise InputError(TOO_LARGE, location)
            return answers.read(int(header[2]) + 1)[:-1]

    def _with_working_tree(self, base: str) -> BranchTrees:
        blobs = self._blobs(base)
        changed = {*self._paths("diff-index", "--name-only", "--ignore-submodules=dirty", "-z", base)}
        changed.update(path.rstrip("/") for path in self._paths("ls-files", "--others", "--exclude-standard", "-z"))
        submodules = _submodules(blobs)
        old = _entries(blobs) | self._checked_out_in(submodules)
        new = {path: entry for path, entry in old.items() if path not in changed} | self._on_disk(sorted(changed))
        unchanged = {path: blob for path, blob in blobs.items() if path not in changed}
        before = _GitTree(self, old, blobs, stale=changed)
        return BranchTrees(
            before,
            _WorkingTree(self, new, unchanged, before, changed),
            frozenset(changed),
            [path for path in submodules if path in changed],
        )

    def _between(self, old: Mapping[str, _Blob], new: Mapping[str, _Blob]) -> BranchTrees:
        changed = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
        # What the checkout has too is read from there, where a filter such as git-crypt has been applied to it.
        listed = self._index()
        stale = changed | {path for path, blob in new.items() if listed.get(path) != blob}
        stale.update(self._paths("diff-files", "--name-only", "--ignore-submodules", "-z"))
        before, after = (
            _GitTree(self, self._checked_out_in(_submodules(side)) | _entries(side), side, stale) for side in (old, new)
        )
        return BranchTrees(before, after, frozenset(changed), [path for path in _submodules(old) if path in changed])

    def _staged(self, base: str) -> dict[str, _Blob]:
        """What `git commit` would record. It leaves out a file that is only announced, with `git add -N`."""
        blobs = self._blobs(base)
        fields = self._paths("diff-index", "--cached", "--ita-invisible-in-index", "--no-abbrev", "-z", base)
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            _, mode, _, blob_id, status = details.split(" ")
            if status == "U":
                raise InputError("it has a conflict; resolve that and stage the file", Location(path))
            if status == "D":
                del blobs[path]
            else:
                blobs[path] = _Blob(mode, blob_id)
        return blobs

    def _index(self) -> dict[str, _Blob]:
        """Without the files whose edits git was told to overlook."""
        records = (each.split("\t", 1) for each in self._paths("ls-files", "--stage", "-v", "-z"))
        return {path: _Blob(*details.split(" ")[1:3]) for details, path in records if details.startswith("H")}

    def _checked_out_in(self, submodules: list[str]) -> dict[str, EntryType]:
        if not submodules:
            return {}
        inside = self._paths("--literal-pathspecs", "ls-files", "--recurse-submodules", "-z", "--", *submodules)
        return self._on_disk([path for path in inside if any(is_within(path, top) for top in submodules)])

    def _empty_tree(self) -> str:
        return self._output("hash-object", "-t", "tree", os.devnull).strip()

    def _merge_base(self, ref: str) -> str:
        commit = self._commit(ref)
        # While a merge is under way, the files already hold what it brings in.
        heads = filter(None, ("HEAD", self._commit("MERGE_HEAD")))
        if commit and (found := self._run("merge-base", commit, *heads)).returncode == 0:
            return found.stdout.decode().strip()
        is_shallow = self.is_shallow()
        if commit is None:
            branch = ref.removeprefix("origin/")
            advice = f"fetch it with `git fetch origin {branch}:refs/remotes/origin/{branch}` and use origin/{branch}"
            shallow = f"; this clone is also shallow, so {_FETCH_HISTORY}" if is_shallow else ""
            raise InputError(f"git knows no commit {ref}; if it is a branch, {advice}{shallow}")
        if is_shallow:
            raise InputError(f"this clone is too shallow to hold the merge base with {ref}; {_FETCH_HISTORY}")
        raise InputError(f"HEAD and {ref} have no commit in common")

    def _commit(self, revision: str) -> str | None:
        if revision.startswith("-") or "\0" in revision:
            return None
        return self._run("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}").stdout.decode().strip() or None

    def _blobs(self, commit: str) -> dict[str, _Blob]:
        blobs = {}
        for record in self._paths("ls-tree", "-r", "-z", commit):
            details, _, path = record.partition("\t")
            mode, _, blob_id = details.split(" ")
            blobs[path] = _Blob(mode, blob_id)
        return blobs

    def _on_disk(self, paths: list[str]) -> dict[str, EntryType]:
        entries = {}
        real_root = os.path.realpath(self.root)
        for path in paths:
            file = os.path.join(real_root, path)
            # A folder that became a link would otherwise show what the link leads to as its own files.
            if os.path.realpath(os.path.dirname(file)) != os.path.dirname(file):
                continue
            if os.path.islink(file):
                entries[path] = EntryType.LINK
            elif os.path.isfile(file):
                entries[path] = EntryType.FILE
        return entries

    def _paths(self, *arguments: str) -> list[str]:
        return self._output(*arguments).split("\0")[:-1]

    def _output(self, *arguments: str) -> str:
        result = self._run(*arguments)
        if result.returncode:
            raise InputError(f"git: {shortened(result.stderr.decode(errors='replace')).removeprefix('fatal: ')}")
        return os.fsdecode(result.stdout)

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command, pipe = [self._git, *arguments], subprocess.PIPE
        return programs.run(command, cwd=self.root, env=self._environment, stdin=pipe, stdout=pipe, stderr=pipe)


def _submodules(blobs: Mapping[str, _Blob]) -> list[str]:
    return [path for path, blob in blobs.items() if blob.mode == _SUBMODULE_MODE]


def _entries(blobs: Mapping[str, _Blob]) -> dict[str, EntryType]:
    return {
        path: EntryType.LINK if blob.mode == _LINK_MODE else EntryType.FILE
        for path, blob in blobs.items()
        if blob.mode != _SUBMODULE_MODE
    }


class _GitTree(ListedTree):
    """Reads from the checkout what is the same there, and the rest from git's objects."""

    def __init__(
        self, git: GitRepository, files: Mapping[str, EntryType], blobs: Mapping[str, _Blob], stale: set[str]
    ) -> None:
        super().__init__(files, git.parsed)
        self._git = git
        self._blobs = blobs
        self._stale = stale
        self._from_here = os.path.relpath(git.root)

    def shown(self, path: str) -> str:
        if self._from_here == ".":
            return path or "."
        return os.path.relpath(os.path.join(self._git.root, path))

    def load(self, path: str) -> bytes:
        checkout = self._git.checkout
        is_in_checkout = path in checkout or os.path.lexists(os.path.join(self._git.root, path))
        if path in self._blobs and (path in self._stale or not is_in_checkout):
            return self._git.read_blob(self._blobs[path].id, Location(self.shown(path)))
        if path not in checkout:
            checkout[path] = load_from_disk(self._git.root, path, self.shown(path))
        return checkout[path]


class _WorkingTree(_GitTree):
    """The files as they are now. It knows which of them differ from the merge base."""

    def __init__(
        self,
        git: GitRepository,
        files: Mapping[str, EntryType],
        unchanged: Mapping[str, _Blob],
        old: Tree,
        changed: set[str],
    ) -> None:
        super().__init__(git, files, unchanged, stale=set())
        self._old = old
        self._changed = changed
        self._changed_folders = {path.rpartition("/")[0] for path in changed}
        self._has_other_links = any(side.entry(path) is EntryType.LINK for side in (old, self) for path in changed)

    def agrees_with(self, old: Tree, files: Iterable[str], folders: Iterable[str]) -> bool:
        is_comparable = old is self._old and not self._has_other_links
        return is_comparable and self._changed.isdisjoint(files) and self._changed_folders.isdisjoint(folders)


class _PinnedTree(_GitTree):
    def repository_path(self, path: str) -> None:
        return None
