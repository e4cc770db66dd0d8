"""The config file that `fieldlock init` writes.

All of it is comments, since a guessed version or a fixed list of targets would make later plans wrong.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from textwrap import indent
from typing import Final

from fieldlock.appliers.registry import APPLIERS
from fieldlock.plan.survey import Survey

SNAPSHOT_FILE: Final = ".fieldlock/cluster.json"
_HEAD: Final = "## The options of `fieldlock plan`, which finds your targets by itself. To use one, remove its `# `.\n"
_OLDER_RELEASES: Final = {"flux": "2.7", "argocd": "3.2", "helm": "3"}
_ALLOW: Final = """\
allow:
  - object: PersistentVolumeClaim shop/cache
    action: delete
    reason: the cache moves to an emptyDir
    expires: {}"""


def starter_config(survey: Survey, kubernetes_version: str, today: date) -> str:
    options = _options(survey, kubernetes_version, today)
    return "\n".join([_HEAD, *(f"## {note}\n{indent(lines, '# ')}\n" for note, lines in options)])


def _options(survey: Survey, version: str, today: date) -> Iterator[tuple[str, str]]:
    """Those that this repository may need, each after what it is for."""
    yield f"Your cluster's version, if it is not {version}.", f'kubernetesVersion: "{version}"'
    if older := [f'{tool}: "{release}"' for tool, release in _OLDER_RELEASES.items() if tool in survey.appliers]:
        yield "Only if you run an older release than the current one.", f"toolVersions: {{{', '.join(older)}}}"
    if any(not any(each.appliers) and not each.is_undelivered for each in survey.targets):
        yield f"What applies the objects that show no applier: {', '.join(APPLIERS)}.", "applier: kubectl"
    yield "Your cluster's CRDs and StorageClasses, as `fieldlock snapshot` records them.", f"snapshot: {SNAPSHOT_FILE}"
    if survey.unchecked_kinds:
        yield "Files or folders of CRDs, for the kinds that are not checked yet.", "crds: [crds/]"
    yield "Paths to skip, written as in .gitignore.", "exclude: [unused/]"
    yield "Changes that are intended. A blocked plan prints the entry to paste.", _ALLOW.format(today + timedelta(7))
