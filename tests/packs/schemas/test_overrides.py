import pytest

from fieldlock.model.errors import InputError
from fieldlock.model.findings import Action
from oracle.planner import Planner
from tests.packs.schemas.samples import gateway_class, overridden

OFF, ON = {"enabled": False}, {"enabled": True}


def verdict(*overrides):
    planner = Planner(overridden(*({"pack": "schemas", **each} for each in overrides)))
    return planner.plan_pair(gateway_class(), gateway_class("example.com/b"))


@pytest.mark.parametrize(
    ("overrides", "action", "checked"),
    [
        ([OFF], Action.UPDATE, False),
        ([OFF | {"upstream": "gateway-api"}], Action.UPDATE, False),
        ([OFF | {"upstream": "flux"}], Action.REPLACE, True),
        ([OFF | {"kind": "GatewayClass.gateway.networking.k8s.io"}], Action.UPDATE, False),
        ([OFF | {"kind": "Gateway"}], Action.REPLACE, True),
        ([OFF, ON | {"kind": "GatewayClass"}], Action.REPLACE, True),
        ([OFF | {"rule": "spec.controllerName"}], Action.UPDATE, True),
        ([OFF | {"rule": "spec"}], Action.UPDATE, True),
        ([OFF | {"rule": "spec.description"}], Action.REPLACE, True),
        ([{"severity": "warning"}], Action.UPDATE, True),
        ([{"onChange": "reject"}], Action.REJECT, True),
    ],
)
def test_what_an_override_reaches(overrides, action, checked):
    result = verdict(*overrides)
    assert (result.action, result.checked) == (action, checked)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (OFF | {"upstream": "cert-manger"}, "did you mean 'cert-manager'"),
        (OFF | {"upstream": "flux", "kind": "Certificate"}, "there is no kind 'Certificate'"),
        (OFF | {"rule": "spec..a"}, "cannot read the path"),
        ({"waivable": True}, "takes only"),
    ],
)
def test_a_wrong_override_is_refused(override, message):
    with pytest.raises(InputError, match=f"app.yaml:1: .*{message}"):
        verdict(override)
