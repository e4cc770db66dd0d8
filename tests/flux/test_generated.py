"""Awkward forced applies on a real API server: an object is deleted exactly when the plan says so.

FORCED_SEED and FORCED_COUNT choose other changes, or more.
"""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from fieldlock.cluster.crds import install_crd
from fieldlock.cluster.sandbox.control_plane import ControlPlane
from fieldlock.install.sandbox import webhook_in
from fieldlock.webhook.app import HttpResponse, WebhookApp
from oracle.planner import Planner
from tests.admission.rival import rival_webhook
from tests.flux import awkward, vaults
from tests.flux.appliers import Appliers
from tests.plan.samples import item, marked
from tests.webhook.reviews import policies

pytestmark = pytest.mark.timeout(1800)

NAMED = [
    awkward.change(applier, kind, *edits)
    for applier in ("flux", "kubectl")
    for kind, *edits in [
        ("Webhook422CompleteVault", "lock"),
        ("Webhook422CompleteVault", "lock", "waiver"),
        ("Webhook422CompleteVault", "lock", "unknown field"),
        ("Webhook422CompleteVault", "lock", "mistyped field"),
        ("Webhook422CompleteVault", "lock", "dry-run annotation"),
        ("Webhook422OpenVault", "conditional lock"),
        ("Webhook403CompleteVault", "replacing lock"),
        ("FieldlockOpenVault", "conditional lock that the CRD has too"),
        ("FieldlockOpenVault", "check of a list that the CRD refuses too"),
        ("CloudCompleteVault", "replacing lock", "protected"),
        ("PersistentVolumeClaim", "lock", "mistyped field"),
        ("PersistentVolumeClaim", "misspelt class"),
        ("PersistentVolumeClaim", "stale resourceVersion"),
        ("PersistentVolumeClaim", "another uid"),
        ("PersistentVolumeClaim", "class", "protected"),
    ]
]
CHANGES = [*NAMED, *awkward.generated(int(os.environ.get("FORCED_SEED", 1)), int(os.environ.get("FORCED_COUNT", 200)))]
POLICIES = policies(*awkward.POLICIES)
PLANNER = Planner(POLICIES, crds=vaults.CRDS)
INSTALLED = "fieldlock's webhook is installed"

# Validating webhooks race, and Flux tries until it is told to delete. So where there are two, a change is made twice,
# and the object's name says which webhook is held back.
OURS_LAST, THEIRS_LAST = "ours-last", "theirs-last"
HELD_SECONDS = 0.5


def operators_answer(request):
    answer = vaults.operators_answer(request)
    if THEIRS_LAST in request["name"] and not answer["allowed"]:
        time.sleep(HELD_SECONDS)
    return answer


@pytest.fixture
def ours_held_back(monkeypatch):
    respond = WebhookApp.respond

    async def later(response):
        await asyncio.sleep(HELD_SECONDS)
        return response

    def held(app, method, path, query, body, *more):
        response = respond(app, method, path, query, body, *more)
        is_refusal = isinstance(response, HttpResponse) and b'"allowed":false' in response.body
        return later(response) if is_refusal and path == "/validate" and OURS_LAST.encode() in body else response

    monkeypatch.setattr(WebhookApp, "respond", held)


@pytest.fixture(scope="module")
def control_plane(flux_apply):
    # No controller runs that would take the finalizer off a deleted claim.
    with ControlPlane(flags=["--disable-admission-plugins=StorageObjectInUseProtection"]) as plane:
        for crd in vaults.CRDS:
            install_crd(plane.client, crd)
        yield plane


def said(change, with_webhook):
    """What the plan's sentence tells a reader will become of the object, and that sentence."""
    outcome = item(change.old, change.new, change.applier, force=True, planner=PLANNER).outcome
    sentence = (outcome and outcome.message) or ""
    if outcome and outcome.result == "guarded" and not with_webhook:
        sentence = outcome.notes[0]
    without, _, with_it = sentence.partition(f"; if {INSTALLED}, ")
    if f", if {INSTALLED}" in sentence:
        without, with_it = "", sentence
    elif f"unless {INSTALLED}" not in sentence:
        with_it = with_it or without
    words = with_it if with_webhook else without
    fates = {"re-creates it": "recreated", "the old form again": "restored", "cannot bring it back": "lost"}
    return next((fate for phrase, fate in fates.items() if phrase in words), "stays"), sentence


def happened(appliers, change):
    """What became of the stored object, and the applier's error."""
    apply, stored = getattr(appliers, change.applier), appliers.stored(change.old)
    error = apply(change.new)
    if change.applier == "flux" and not error and appliers.stored(stored) is None:
        # If only its resourceVersion was refused, Flux sees no drift and creates the object one sync later.
        error = apply(change.new)
    if not appliers.is_gone(stored):
        return "stays", error
    return "lost" if appliers.stored(stored) is None else "restored" if error else "recreated", error


def copies(change, number, namespace, with_webhook):
    orders = (OURS_LAST, THEIRS_LAST) if with_webhook and vaults.has_operator_webhook(change.old) else ("alone",)
    names = [{"name": f"change-{number}-{order}", "namespace": namespace} for order in orders]
    return [change._replace(old=marked(change.old, **name), new=marked(change.new, **name)) for name in names]


@pytest.mark.usefixtures("ours_held_back")
@pytest.mark.parametrize("with_webhook", [False, True], ids=["without our webhook", "with our webhook"])
def test_the_uid_changes_exactly_when_the_plan_says_so(control_plane, flux_apply, namespace, with_webhook):
    appliers = Appliers(control_plane, flux_apply)

    runs = [copies(change, number, namespace, with_webhook) for number, change in enumerate(CHANGES)]

    def observed(changes):
        results = [happened(appliers, change) for change in changes]
        return next((result for result in results if result[0] != "stays"), results[0])

    for applier in ("flux", "kubectl"):
        olds = [change.old for changes in runs for change in changes if change.applier == applier]
        assert getattr(appliers, applier)({"apiVersion": "v1", "kind": "List", "items": olds}) == ""
    with (
        rival_webhook(control_plane, namespace, vaults.GROUP, operators_answer),
        webhook_in(control_plane, POLICIES) if with_webhook else nullcontext(),
        ThreadPoolExecutor(8) as pool,
    ):
        real = list(pool.map(observed, runs))

    planned = [said(change, with_webhook) for change in CHANGES]
    wrong = [
        f"{change}\n  planned {fate}: {sentence}\n  really {result}: {' '.join(error.split())[-200:]}"
        for change, (fate, sentence), (result, error) in zip(CHANGES, planned, real, strict=True)
        if fate != result
    ]
    assert not wrong, "\n".join([f"{len(wrong)} of {len(CHANGES)} differ", *wrong])
    assert {result for result, _ in real} == {"stays", "recreated", "restored", "lost"}
