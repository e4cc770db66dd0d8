"""A custom kind whose CRD, policy and operator each refuse some changes, in one copy for each sort of policy."""

from itertools import product

from tests.admission.crds import one_of
from tests.objects import make
from tests.webhook.reviews import policy

GROUP = "vaults.example.com"
KINDS = {
    f"{enforcer.title()}{'Complete' if complete else 'Open'}Vault": {
        "enforcedBy": enforcer,
        "defaultsComplete": complete,
    }
    for enforcer, complete in product(("fieldlock", "webhook422", "webhook403", "cloud"), (False, True))
}

_TEXT = {"type": "string"}
_FIXED = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is fixed"}]}
_SPEC = {
    "type": "object",
    "required": ["owner"],
    "properties": {
        **dict.fromkeys(("engine", "region", "owner", "cipher", "bucket", "notes"), _TEXT),
        **dict.fromkeys(("zone", "disk"), _FIXED),
        "tier": one_of("free", "paid"),
        "shape": one_of("small", "large"),
        "size": {"type": "integer"},
        "migrating": {"type": "boolean"},
        "users": {"type": "array", "items": _TEXT, "maxItems": 3},
    },
}
_RULES = {
    "deletionLoses": "the ledgers",
    "fields": [
        {"path": "spec.engine"},
        {"path": "spec.owner"},
        {"path": "spec.region", "onChange": "replace"},
        {"path": "spec.shape", "onChange": "replace", "enum": ["small", "large"]},
        {"path": "spec.disk", "when": "!has(object.spec.migrating)"},
        {"path": "spec.cipher", "when": "!has(object.spec.migrating)"},
    ],
    "checks": [
        {"path": "spec.users", "expression": "!object.spec.users.exists(user, user == 'root')"},
        {"path": "spec.bucket", "operations": ["create"], "expression": "object.spec.bucket != 'taken'"},
    ],
}

POLICIES = [policy(kind, GROUP, **settings, **_RULES) for kind, settings in KINDS.items()]
CRDS = [
    {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"plural": f"{kind.lower()}s", "kind": kind},
            "versions": [
                {
                    "name": "v1",
                    "served": True,
                    "storage": True,
                    "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": _SPEC}}},
                }
            ],
        },
    }
    for kind in KINDS
]


def vault(kind):
    texts = dict.fromkeys(("engine", "region", "owner", "cipher", "bucket", "zone", "disk"), "a")
    return make(f"{GROUP}/v1", kind, **texts, tier="free", shape="small", size=1, users=["ann"])


def has_operator_webhook(obj):
    return obj["kind"].startswith("Webhook")


def operators_answer(request):
    """The policy's rules as an operator would write them by hand. It knows nothing of waivers."""
    obj, new = request["object"], request["object"]["spec"]
    if request["oldObject"] is None:
        changed, faulty = set(), new["bucket"] == "taken"
    else:
        locked = ("engine", "owner", "region", "shape", "disk", "cipher")
        changed, faulty = {key for key in locked if request["oldObject"]["spec"].get(key) != new.get(key)}, False
    if not has_operator_webhook(obj) or not (changed or faulty or "root" in new["users"]):
        return {"allowed": True}
    if obj["kind"].startswith("Webhook422"):
        return {"allowed": False, "status": {"code": 422, "reason": "Invalid", "message": "not allowed"}}
    message = "cannot change an immutable field" if changed & {"region", "shape"} else "not allowed"
    return {"allowed": False, "status": {"code": 403, "reason": "Forbidden", "message": message}}
