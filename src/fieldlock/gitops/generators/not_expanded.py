"""Generators that are recognised and not run, so that a change to one is a gap."""

import re
from typing import Final

from fieldlock.gitops.builds import ChangedFile, Generator, Scope

_OTHER_LANGUAGE: Final = re.compile(r"(?:^|/)helmfile[^/]*(?:/.*)?\.(?:ya?ml|gotmpl)$|\.(?:jsonnet|libsonnet|cue)$")


class OtherLanguages(Generator):
    def unchecked(self, file: ChangedFile, scope: Scope) -> str | None:
        is_unchecked = not file.is_read and _OTHER_LANGUAGE.search(file.path)
        return "Jsonnet, CUE and Helmfile are not evaluated" if is_unchecked else None
