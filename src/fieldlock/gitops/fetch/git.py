"""Fetches one commit with the user's git. Nothing is checked out, so no hook or filter runs."""

import os
import re
from typing import Final

from fieldlock.gitops.fetch.versions import newest_in_range
from fieldlock.gitops.remote import RemoteSource
from fieldlock.inputs.tools import ToolError, UnavailableError, find_program, run
from fieldlock.system import temporary

# A pull request chooses both. Neither can start as an option does, nor name a local path or a remote helper.
_URL: Final = re.compile(
    r"(?:(?:https?|ssh)://(?:\w[^\s/@]*@)?[\w\[][\w.:\[\]-]*/|\w[\w.-]*@\w[\w.-]*:)(?!-)[\w.~%+@/-]+"
)
_REVISION: Final = re.compile(r"\w[\w.+@/-]*")
_OF_THIS_CLONE: Final = re.compile(r"GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|\w*OBJECT_DIRECTOR\w+)")
# The repository's own attributes could leave files out of the archive, or rewrite them.
_AS_COMMITTED: Final = b"* -export-ignore -export-subst -filter -ident -text -working-tree-encoding\n"


def archive_of_commit(source: RemoteSource) -> bytes:
    if not _URL.fullmatch(source.url):
        raise UnavailableError("that is not an http, https or ssh address")
    program = find_program("git", purpose="fetch another repository")
    environment = {name: text for name, text in os.environ.items() if not _OF_THIS_CLONE.fullmatch(name)}
    environment |= {"GIT_ALLOW_PROTOCOL": "https:http:ssh", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    with temporary.folder() as clone:

        def git(*arguments: str) -> bytes:
            return run([program, f"--git-dir={clone}", "-c", f"core.hooksPath={os.devnull}", *arguments], environment)

        git("init", "--quiet", "--bare", "--template=")
        temporary.write(os.path.join(clone, "info", "attributes"), _AS_COMMITTED)
        revision = source.revision
        if source.is_range:
            listed = git("ls-remote", "--tags", "--refs", "--", source.url).decode(errors="replace")
            revision = f"refs/tags/{newest_in_range(re.findall('refs/tags/(.+)', listed), revision)}"
        if not _REVISION.fullmatch(revision):
            raise UnavailableError("that is not the name of a branch, tag or commit")
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        try:
            git(*fetch, "--depth=1", "--", source.url, revision)
            revision = "FETCH_HEAD"
        except ToolError as error:
            # A commit that is abbreviated, or that the server does not give out singly, is found in the history.
            if not (re.fullmatch("[0-9a-f]{7,64}", revision) and re.search("remote ref|unadvertised", error.cause)):
                raise
            git(*fetch, "--", source.url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
        return git("archive", "--format=tar", revision)
