"""A user who has exactly the permissions that the controller lists."""

from fieldlock.cluster.waiting import wait_for
from fieldlock.embedded.embedding import embedding_for
from fieldlock.install.rbac import LEASE_RULES, controller_rules

RBAC = "rbac.authorization.k8s.io"


def kubeconfig_with_least_access(plane, user, policies, kinds):
    rules = controller_rules(embedding_for(policies, kind) for kind in kinds) + LEASE_RULES
    head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": user}}
    plane.client.apply({**head, "kind": "ClusterRole", "rules": rules})
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": user},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": user}],
    }
    plane.client.apply({**head, "kind": "ClusterRoleBinding", **binding})
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": user, "resourceAttributes": {"resource": "events", "verb": "create"}},
    }
    wait_for(lambda: plane.client.create(review)["status"]["allowed"], "the role to take effect")
    return plane.kubeconfig_for(user)
