"""The variables that Argo CD puts into some of an Application's settings."""

import re

from fieldlock.gitops.generators.argocd.spec import ApplicationSpec, Source
from fieldlock.model.objects import Manifest, name_of
from fieldlock.model.unknown import with_unknown
from fieldlock.model.values import texts_in

_COMMIT = "ARGOCD_APP_REVISION"
_REFERENCE = re.compile(r"\$\$|\$\{([^}]*)\}|\$([0-9]|\w+)")


class BuildEnvironment:
    def __init__(self, application: Manifest, spec: ApplicationSpec, source: Source) -> None:
        self._values = {
            "ARGOCD_APP_NAME": name_of(application.value),
            "ARGOCD_APP_NAMESPACE": spec.destination.namespace,
            "ARGOCD_APP_PROJECT_NAME": spec.project,
            "ARGOCD_APP_SOURCE_PATH": source.path,
            "ARGOCD_APP_SOURCE_REPO_URL": source.repo_url,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": str(source.target_revision),
            **{name: f"${{{name}}}" for name in (_COMMIT, f"{_COMMIT}_SHORT", f"{_COMMIT}_SHORT_8")},
        }
        # Whatever applies the Application may fill in such variables before Argo CD sees them.
        self._leaves_others = bool(application.unknown)

    def filled(self, text: str) -> str:
        """The commit is left as `${NAME}`, and a variable that Argo CD does not have is empty."""

        def value(found: re.Match[str]) -> str:
            other = found[0] if found[1] and self._leaves_others else ""
            return "$" if found[0] == "$$" else self._values.get(found[1] or found[2], other)

        return _REFERENCE.sub(value, text)

    def marked(self, manifest: Manifest) -> Manifest:
        """The object, with the places unknown that hold what `filled` left."""
        start = "${" if self._leaves_others else f"${{{_COMMIT}"
        return with_unknown(manifest, (path for path, text in texts_in(manifest.value) if start in text))
