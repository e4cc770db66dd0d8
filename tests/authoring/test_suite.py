import pytest

from fieldlock.model.errors import InputError

CASES, POLICY = "database.test.yaml", "database.yaml"


@pytest.mark.parametrize("path", ["", POLICY, CASES])
def test_the_example_passes_whichever_part_is_named(run, path):
    done = run("test", f"examples/policy/{path}")
    assert (done.exit_code, "5 cases: 5 passed, 0 failed." in done.output) == (0, True)
    assert "no case exercises" not in done.output


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("expect: replace", "expect: reject", "expected reject, got replace"),
        ("paths: [spec.region]", "paths: [spec.region, spec.zones]", "no error at spec.zones"),
        ("spec.engine, spec.zones,", "spec.zones,", "unexpected error at spec.engine"),
        ("expect: update", "expect: update\n      warnings: [spec.zones]", "no warning at spec.zones"),
        ("kind: Database", "kind: Databse", "no policy matches this kind"),
    ],
)
def test_a_wrong_expectation_fails_with_its_line(run, edited, old, new, words):
    done = run("test", edited(CASES, old, new))
    assert done.exit_code == 1
    assert words in done.output
    assert f"{CASES}:" in done.output


def test_a_rule_that_no_case_exercises_is_listed(run, edited):
    done = run("test", edited(POLICY, "  checks:", "    - path: spec.dbName\n  checks:"))
    assert done.exit_code == 0
    assert f"{POLICY}:17: no case exercises database/spec.dbName" in done.output


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("path: spec.dbName", "path: spec.dbname", "Database has no spec.dbname; did you mean 'dbName'"),
        ("users[name].role", "users[nam].role", "did you mean 'name'"),
        ("users[name].role", "users.role", "spec.users is a list"),
        ("oldObject.spec.?tier", "oldObject.spec.?teir", "Database has no spec.teir"),
        ("object.metadata.name", "object.metadata.nmae", "did you mean 'name'"),
    ],
)
def test_a_path_that_the_crd_lacks_fails(run, edited, old, new, words):
    done = run("test", edited(POLICY, old, new))
    assert done.exit_code == 1
    assert words in done.output


def test_without_a_crd_it_says_that_paths_were_not_checked(run):
    assert "for want of a CRD: Database.example.com" in run("test", f"examples/policy/{POLICY}").output


def test_with_crds_alone_the_packs_are_checked(run, edited):
    folder = edited("crd.yaml", "group: example.com", "group: elbv2.k8s.aws")
    crd = folder / "crd.yaml"
    crd.write_text(crd.read_text().replace("kind: Database", "kind: TargetGroupBinding"))
    done = run("test", "--crds", crd)
    assert (done.exit_code, "TargetGroupBinding has no spec.targetGroupARN" in done.output) == (1, True)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("expect: replace", "expect: replaced", r"yaml:21: .*did you mean 'replace'"),
        ("patch: {spec: {region: us-east-1}}", "", r"yaml:19: .*exactly one of patch, new"),
        ("{spec: {region: us-east-1}}", "{metadata: {name: other}}", "they must be the same"),
        ("paths: [spec.region]", "paths: [spec..region]", "cannot read the path"),
    ],
)
def test_an_unclear_case_is_bad_input(run, edited, old, new, words):
    with pytest.raises(InputError, match=words):
        run("test", edited(CASES, old, new))


def test_the_operators_cases_pass(run):
    done = run("test", "examples/operator")
    assert done.output.endswith("7 passed, 0 failed. 0 paths missing from 1 CRD and 4 built-in kinds.\n")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("value: 20Gi", "value: 30Gi", 'data-orders-0: spec.resources.requests.storage: expected "30Gi", got "20Gi"'),
        ("value: 20Gi", "value: null", 'expected (absent), got "20Gi"'),
        ("value: null", "value: fast", 'expected "fast", got (absent)'),
        ("spec.storageClassName", "spec.class", "test.yaml:44: PersistentVolumeClaim has no spec.class"),
        ("[name=broker]", "[name=web]", 'expected "broker:2", got (absent)'),
        ("{group: apps, kind: StatefulSet}", "{kind: StatefulSet}", "no embedded object is a StatefulSet; there are: "),
        (
            "metadata: {name: expandable}",
            "metadata: {name: other}",
            "nothing would be applied: StorageClass expandable",
        ),
        ("loses: false", "loses: true", "expected to lose something, but it loses nothing"),
        ("loses: messages", "loses: false", "expected to lose nothing, but it loses the broker's messages"),
        ("loses: messages", "loses: nothing", "expected to lose nothing, but it loses the broker's messages"),
        ("loses: messages", "loses: ''", "but it loses the broker's messages"),
        ("loses: messages", "loses: backups", "expected to lose backups"),
    ],
)
def test_a_wrong_derived_value_or_loss_fails(run, edited, old, new, words):
    done = run("test", edited("policy.test.yaml", old, new, "operator"))
    assert (done.exit_code, words in done.output) == (1, True), done.output


def test_a_failure_does_not_show_a_sensitive_value(run, edited):
    image = "      expression: object.spec.image\n"
    done = run("test", edited("policy.yaml", image, "      value: hunter2\n      sensitive: true\n", "operator"))
    assert (done.exit_code, "got (sensitive)" in done.output, "hunter2" in done.output) == (1, True, False)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("spec.serviceName", "spec.servicename", "StatefulSet has no spec.servicename; did you mean 'serviceName'"),
        ("[name=broker].image", "[name=broker].imgae", "did you mean 'image' for 'imgae'"),
        ("[metadata.name=data]", "[name=data]", "there is no 'name'"),
        ("containers[name=broker].image", "containers.image", "spec.template.spec.containers is a list"),
        ("expression: object.spec.image", "expression: item.imag", "did you mean 'image' for 'imag'"),
        (">= object.spec.replicas", ">= object.spec.replica", "StatefulSet has no spec.replica;"),
        ("?allowVolumeExpansion", "?allowExpansion", "StorageClass has no allowExpansion"),
        ("name: object.spec.storageClass", "name: object.spec.storageclass", "Broker has no spec.storageclass"),
        ("{group: example.com, kind: Broker}", "{group: apps, kind: Deployment}", "Deployment has no spec.storage;"),
    ],
)
def test_a_misspelt_path_in_any_kind_fails(run, edited, old, new, words):
    done = run(
        "test", edited("policy.yaml", old, new, "operator") / "policy.yaml", "--crds", "examples/operator/crd.yaml"
    )
    assert (done.exit_code, words in done.output) == (1, True), done.output
