"""The working tree and its history, read without writing to the checkout or its index."""

import os
import subprocess
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

from fieldlock.documents.limits import MAX_FILE_BYTES, TOO_LARGE
from fieldlock.documents.read import ParsedTexts
from fieldlock.inputs.tools import find_program, shortened
from fieldlock.inputs.tree import EntryType, ListedTree, Tree, is_within, load_from_disk
from fieldlock.model.errors import InputError, Location
from fieldlock.system import programs

_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_FETCH_HISTORY = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"


class _Blob(NamedTuple):
    mode: str
    id: str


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
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._pinned: dict[str, Tree | None] = {}

    def __exit__(self, *error: object) -> None:
        if self._reader:
            self._reader.communicate()

    def compare(self, ref: str) -> BranchTrees:
        """The merge base with `ref`, and the working tree with its untracked files that are not ignored."""
        base = self._merge_base(ref)
        blobs = self._blobs(base)
        changed = {*self._paths("diff-index", "--name-only", "--ignore-submodules=dirty", "-z", base)}
        changed.update(path.rstrip("/") for path in self._paths("ls-files", "--others", "--exclude-standard", "-z"))
        submodules = [path for path, blob in blobs.items() if blob.mode == _SUBMODULE_MODE]
        old = _entries(blobs)
        if submodules:
            inside = self._paths("--literal-pathspecs", "ls-files", "--recurse-submodules", "-z", "--", *submodules)
            old.update(self._on_disk([path for path in inside if any(is_within(path, top) for top in submodules)]))
        new = {path: entry for path, entry in old.items() if path not in changed} | self._on_disk(sorted(changed))
        unchanged = {path: blob for path, blob in blobs.items() if path not in changed}
        return BranchTrees(
            _GitTree(self, old, blobs, stale=changed),
            _GitTree(self, new, unchanged, stale=set()),
            frozenset(changed),
            [path for path in submodules if path in changed],
        )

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

    def _merge_base(self, ref: str) -> str:
        commit = self._commit(ref)
        if commit and (found := self._run("merge-base", commit, "HEAD")).returncode == 0:
            return found.stdout.decode().strip()
        is_shallow = self._output("rev-parse", "--is-shallow-repository").strip() == "true"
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
        is_sparse = not os.path.lexists(os.path.join(self._git.root, path))
        if path in self._blobs and (path in self._stale or is_sparse):
            return self._git.read_blob(self._blobs[path].id, Location(self.shown(path)))
        return load_from_disk(self._git.root, path, self.shown(path))


class _PinnedTree(_GitTree):
    def repository_path(self, path: str) -> None:
        return None
