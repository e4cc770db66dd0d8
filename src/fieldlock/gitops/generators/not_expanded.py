"""Files in other languages. A change to one that no build reads is a gap."""

import re
from typing import Final

from fieldlock.gitops.builds import Build, ChangedFile, Generator, Scope

_REASONS: Final = {
    r"(?:^|/)helmfile[^/]*(?:/.*)?\.(?:ya?ml|gotmpl)$": "a Helmfile is templated only with --helmfile",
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
        reasons = (reason for pattern, reason in _REASONS.items() if re.search(pattern, file.path))
        return None if file.is_read else next(reasons, None)
