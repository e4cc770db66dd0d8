"""Files in other languages. A change to one that no build reads is a gap."""

import re
from typing import Final

from fieldlock.gitops.builds import Build, ChangedFile, Generator, Scope
from fieldlock.inputs.tree import Tree

_NEEDS_FLAG: Final = "a Helmfile is templated only by plan --helmfile"
_REASONS: Final = {
    r"(?:^|/)helmfile[^/]*(?:/.*)?\.(?:ya?ml|gotmpl)$": _NEEDS_FLAG,
    r"\.(?:jsonnet|libsonnet)$": "Jsonnet is evaluated only for an Application, and none reads this file",
    r"\.cue$": "CUE is not evaluated",
}
_HELMFILE: Final = re.compile(r"(?:^|/)helmfile(?:\.d/[^/]+)?\.ya?ml(?:\.gotmpl)?$")


class OtherLanguages(Generator):
    def build_of_file(self, path: str, scope: Scope) -> Build | None:
        if not _HELMFILE.search(path):
            return None
        from fieldlock.gitops.generators.helmfile import helmfile_build

        return helmfile_build(path, scope)

    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        if file.is_read:
            return None
        if reason := next((reason for pattern, reason in _REASONS.items() if re.search(pattern, file.path)), None):
            return reason
        if not (file.holds_settings or file.path.endswith(".gotmpl")):
            return None
        tree = scope.repository.tree
        helmfile = scope.tools.once((self, tree), lambda: _helmfiles_by_named_file(tree)).get(file.path)
        return helmfile and f"{helmfile} may take values from it, and {_NEEDS_FLAG}"


def _helmfiles_by_named_file(tree: Tree) -> dict[str, str]:
    if not (helmfiles := [real for path, real in tree.walk("") if _HELMFILE.search(path)]):
        return {}
    from fieldlock.gitops.generators.helmfile import files_named_by

    return {file: helmfile for helmfile in helmfiles for file in files_named_by(tree, helmfile)}
