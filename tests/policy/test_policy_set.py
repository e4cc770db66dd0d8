import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fieldlock.packs
from fieldlock.model.objects import GroupKind
from fieldlock.packs.load import PackFolder
from fieldlock.policy.policy_set import PolicySet
from tests.policy.support import policies


def test_a_policy_whose_template_is_its_own_kind_is_in_force_once():
    twice = policies("fields: [{path: spec.a}]", match="match: {group: example.com, kind: Widget, template: Widget}\n")
    assert len(twice.compiled_for(GroupKind("example.com", "Widget"))) == 1


def test_threads_that_meet_a_kind_together_all_get_its_policies():
    folder = Path(fieldlock.packs.__file__).with_name("aks")
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        pack = PackFolder(folder).pack
        policy_set = PolicySet([], [pack])
        with ThreadPoolExecutor(8) as threads:
            found = list(threads.map(policy_set.policies_for, [*pack.kinds] * 2))
    finally:
        sys.setswitchinterval(interval)
    assert found == [pack.load(kind) for kind in pack.kinds] * 2
