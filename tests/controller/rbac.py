"""A user who has exactly the permissions that the controller lists."""

from fieldlock.cluster.waiting import wait_for
from fieldlock.embedded.embedding import embedding_for
from fieldlock.install.rbac import LEASE_RULES, controller_rules

RBAC = "rbac.authorization.k8s.io"


def kubeconfig_with_least_access(plane, user, policies, kinds):
    rules = controller_rules(embedding_for(policies, kind) for kind in kinds)
    return kubeconfig_with_rules(plane, user, rules + LEASE_RULES)


def kubeconfig_with_rules(plane, user, rules):
    head = {"apiVersion": f"{RBAC}/v1", "metadata": {"name": user}}
    plane.client.apply({**head, "kind": "ClusterRole", "rules": rules})
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": user},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": user}],
    }
    plane.client.apply({**head, "kind": "ClusterRoleBinding", **binding})
    first = {"group": rules[0]["apiGroups"][0], "resource": rules[0]["resources"][0], "verb": rules[0]["verbs"][0]}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": user, "resourceAttributes": first},
    }
    wait_for(lambda: plane.client.create(review)["status"]["allowed"], "the role to take effect")
    return plane.kubeconfig_for(user)
