"""Loads certificates and policies again when their files change, and keeps the old ones if the new are broken."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence

from fieldlock.inputs.files import files_below
from fieldlock.model.errors import FieldlockError
from fieldlock.webhook.metrics import Metrics

POLL_SECONDS = 0.25
_log = logging.getLogger(__name__)


class Reloader:
    """Calls `reload` once the files at `paths` have changed.

    Polls, since Kubernetes updates a mounted file by swapping a link above it, which a watch on the file misses.

    Make it before the first load, so that no change falls between the two.
    """

    def __init__(self, what: str, paths: Sequence[str], reload: Callable[[], None]) -> None:
        self._what = what
        self._paths = paths
        self._reload = reload
        self._tried = self._seen = _state_of(paths)
        self._problem: str | None = None

    def poll(self, metrics: Metrics | None) -> None:
        """With no metrics it logs nothing either."""
        previous, self._seen = self._seen, _state_of(self._paths)
        # Files that are still being written may lack a lock, or pair a new key with an old certificate.
        is_due = self._seen != self._tried and self._seen == previous
        if is_due:
            try:
                self._tried, self._problem = self._seen, None
                self._reload()
            except Exception as error:
                is_ours = isinstance(error, FieldlockError)
                self._problem = str(error) if is_ours else f"internal error ({type(error).__name__})"
        if metrics is None:
            return
        metrics.set("stale", self._what, value=self._problem is not None)
        if is_due and self._problem is None:
            _log.info("reloaded the %s", self._what)
            metrics.count("reloads", self._what, "ok")
        elif is_due:
            fields = {"error": self._problem}
            _log.error("cannot reload the %s; what was loaded before stays", self._what, extra={"fields": fields})
            metrics.count("reloads", self._what, "failed")


def _state_of(paths: Iterable[str]) -> list[object]:
    state: list[object] = []
    for path in paths:
        try:
            for file in files_below(path) if os.path.isdir(path) else (path,):
                found = os.stat(file)
                state.append((file, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        except (OSError, FieldlockError):
            state.append(None)
    return state
