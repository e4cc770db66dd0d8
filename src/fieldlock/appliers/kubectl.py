"""`kubectl apply`."""

from fieldlock.appliers.applier import Applier, Method, Settings, Strategy
from fieldlock.model.values import JsonObject


class Kubectl(Applier):
    name = "kubectl"
    title = "kubectl"
    when_refused = "kubectl apply fails"
    when_removed = "kubectl deletes it only with --prune"
    field_managers = frozenset({"kubectl", "kubectl-client-side-apply", "kubectl-last-applied"})

    def strategy(self, old: JsonObject, new: JsonObject, settings: Settings) -> Strategy:
        # kubectl refuses --force together with --server-side.
        if settings.server_side and not settings.force:
            return Strategy(applier=self, force=False)
        return Strategy(applier=self, method=Method.CLIENT_SIDE, force=settings.force)
