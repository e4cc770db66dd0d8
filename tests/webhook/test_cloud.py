"""A cloud family in `fieldlock serve --pack`."""

import json

from tests.packs.cloud.samples import connector
from tests.webhook.reviews import FLUX_DELETES, review
from tests.webhook.served import Served


def test_the_early_phase_refuses_what_would_make_forced_flux_delete_the_object(tmp_path):
    moved = review(connector(location="EU"), connector(location="US"))
    described = review(connector(location="EU"), connector(location="EU", description="Sales"))

    with Served(tmp_path, "--pack=config-connector") as served:
        refusal = json.loads(served.ask("/early", moved).body)["response"]
        assert served.answer(described)["allowed"]

    assert (refusal["allowed"], refusal["status"]["code"]) == (False, 403)
    assert not FLUX_DELETES.search(refusal["status"]["message"])
