"""What `--diff` prints."""

import pytest

from fieldlock.inputs.diff_options import IgnoredField
from fieldlock.model.errors import InputError
from fieldlock.model.objects import SyncSettings
from fieldlock.plan.options import PlanOptions
from fieldlock.report.github import plan_as_annotations
from fieldlock.report.markdown import MOST_BYTES, plan_as_markdown
from fieldlock.report.terminal import Painter
from fieldlock.report.text import plan_as_text
from tests.cli.plan_runner import plan
from tests.plan.samples import config_map, deployment, marked, reviewed, target, thing


def printed(*targets, **more):
    return plan_as_text(reviewed(*targets, diff=True, **more), Painter(False))


def hunks(old, new, **more):
    """The indented lines, of the objects alone."""
    return [line[6:] for line in printed(target(old, new), **more).splitlines() if line.startswith(" " * 6)]


def release(name):
    return SyncSettings(applier="helm", through=f"HelmRelease shop/{name}")


def pods(*containers):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": list(containers)}}
    return deployment(template=template)


def test_a_hunk_has_the_neighbours_that_were_written_and_no_defaults():
    app = {"name": "app", "image": "app:1", "workingDir": "/a", "args": ["a"], "stdin": True, "tty": True}
    sidecar = {"name": "proxy", "image": "proxy:1"}

    assert hunks(pods(app), pods(sidecar, app | {"workingDir": "/b"})) == [
        "@@ spec.template.spec.containers @@",
        "+ - name: proxy",
        "+   image: proxy:1",
        "  - name: app",
        "@@ spec.template.spec.containers[name=app] @@",
        "  name: app",
        "  image: app:1",
        "- workingDir: /a",
        "+ workingDir: /b",
        "  args: ...",
        "  stdin: true",
    ]


def test_a_field_that_goes_back_to_its_default_shows_the_default():
    assert {"- replicas: 3", "+ replicas: 1"} <= set(hunks(deployment(replicas=3), deployment()))
    assert hunks(deployment(replicas=1), deployment()) == []


def test_a_list_without_names_is_compared_by_line():
    old, new = (thing("example.com/v1", "Widget", spec={"verbs": list(verbs)}) for verbs in ("abcdefgh", "abcdefXgh"))
    assert hunks(old, new)[:8] == [
        "@@ spec @@",
        "  verbs:",
        "    ...",
        "    - e",
        "    - f",
        "+   - X",
        "    - g",
        "    - h",
    ]


def test_a_new_object_shows_its_body_and_a_script_keeps_its_lines():
    assert hunks(None, config_map(script="a \n\tb\n"))[-4:] == ["+ data:", "+   script: |", "+     a ", "+         b"]


@pytest.mark.parametrize("before", ["", "first\nsecond\n"])
def test_a_difference_far_into_a_long_line_stays_in_view(before):
    old, new = (config_map(a=before + "x" * 900 + word + "y" * 900) for word in ("OLD", "NEW"))
    removed, added = (line for line in hunks(old, new) if line[0] in "+-")
    assert ("OLD" in removed, "NEW" in added, len(added) < 450) == (True, True, True)


def test_a_changed_selector_is_one_finding_and_comes_before_the_hunks():
    old, new = deployment(), deployment(image="app:2", selector={"matchLabels": {"a": "1", "b": "2"}})
    new["spec"]["template"]["metadata"]["labels"] = {"a": "1", "b": "2"}
    lines = hunks(old, new)

    assert lines[:5] == [
        "spec.selector.matchLabels:  # forces replacement",
        '    app: "web" -> (absent)',
        '    a: (absent) -> "1"',
        '    b: (absent) -> "2"',
        "  cannot change",
    ]
    assert [line for line in lines if "selector.matchLabels" in line] == lines[:1]
    assert "+ image: app:2" in lines
    assert plan_as_annotations(reviewed(target(old, new))).count("::error") == 1


def test_labels_and_expressions_of_one_selector_are_one_finding():
    selector = {"matchExpressions": [{"key": "app", "operator": "Exists"}], "matchLabels": {"app": "shop"}}
    lines = hunks(deployment(), deployment(app="shop", selector=selector))
    assert (lines[0], lines.count("  cannot change")) == ("spec.selector:  # forces replacement", 1)


def test_a_refused_file_is_still_compared_by_line():
    assert "+   c" in hunks(config_map(immutable=True, a="a\nb\n"), config_map(immutable=True, a="a\nc\n"))


def chart_objects(version, replicas=1):
    labels = {"helm.sh/chart": f"my-shop-{version}.0.0_b1"}
    objects = [config_map(a="1"), thing("v1", "ServiceAccount")]
    for name in ("a", "b", "c"):
        workload = marked(deployment(image=f"shop/{name}:{version}", replicas=replicas), name=name)
        workload["spec"]["template"]["metadata"]["annotations"] = {f"checksum/{name}": f"{name}{version}" * 32}
        objects.append(workload)
    return [marked(each, labels=labels) for each in objects]


def test_a_chart_bump_opens_with_versions_and_folds_what_repeats():
    text = printed(target(chart_objects(1), chart_objects(2, replicas=0), release("shop")))

    assert text.splitlines()[:15] == [
        "Versions",
        "    chart my-shop: 1.0.0+b1 -> 2.0.0+b1",
        "    image shop/a: 1 -> 2",
        "    image shop/b: 1 -> 2",
        "    image shop/c: 1 -> 2",
        "",
        "Repeated changes",
        '    label helm.sh/chart: "my-shop-1.0.0_b1" -> "my-shop-2.0.0_b1" (in 5 objects)',
        "    spec.replicas: 1 -> 0 (in 3 objects)",
        "      Deployment shop/a, Deployment shop/b, Deployment shop/c",
        "    annotations that hold a checksum: each has a new one (in 3 objects, and 3 pod templates among them)",
        "",
        "HelmRelease shop/shop",
        "  ~ Deployment shop/a will be updated",
        "      @@ spec.template.spec.containers[name=app] @@",
    ]
    assert (text.count("helm.sh/chart"), text.count("checksum")) == (1, 1)
    assert "2 objects will be updated with repeated changes only: ConfigMap shop/web, ServiceAccount shop/web" in text


def test_the_same_change_in_several_clusters_is_printed_once_and_is_no_repeat():
    text = printed(
        *(target(config_map(a="1", b=name), config_map(a="2", b=name), release(name), name=name) for name in "xyz")
    )
    assert text.splitlines()[:2] == [
        "HelmRelease shop/x, HelmRelease shop/y, HelmRelease shop/z (in x, y, z)",
        "  ~ ConfigMap shop/web will be updated",
    ]
    assert text.count('+ a: "2"') == 1


def test_new_objects_that_differ_between_clusters_are_each_shown():
    text = printed(*(target(None, config_map(a=name), name=name) for name in ("dev", "prod")))
    assert ("+   a: dev" in text, "+   a: prod" in text) == (True, True)


def flux(kind, group, **spec):
    return thing(f"{group}.toolkit.fluxcd.io/v1", kind, spec=spec)


@pytest.mark.parametrize(
    ("make", "line"),
    [
        (lambda v: flux("HelmRelease", "helm", chart={"spec": {"chart": "c", "version": v}}), "chart c: 1 -> 2"),
        (lambda v: flux("OCIRepository", "source", url="oci://h/c", ref={"tag": v}), "artifact c: 1 -> 2"),
        (
            lambda v: thing(
                "argoproj.io/v1alpha1", "Application", spec={"sources": [{"chart": "c", "targetRevision": v}]}
            ),
            "chart c: 1 -> 2",
        ),
        (
            lambda v: flux(
                "HelmRelease", "helm", values={"image": {"repository": "h/i", "tag": f"{v}@sha256:{v * 64}"}}
            ),
            "image h/i: 1 -> 2",
        ),
        (
            lambda v: deployment(image=f"h:5000/i:7@sha256:{v * 64}"),
            f"image h:5000/i: 7@sha256:{'1' * 12} -> 7@sha256:{'2' * 12}",
        ),
        (lambda v: deployment(image=f"h{v}/i:7"), "image h1/i:7 -> h2/i:7"),
    ],
)
def test_versions(make, line):
    assert printed(target(make("1"), make("2"))).splitlines()[:2] == ["Versions", f"    {line}"]


def ignoring(*paths, kind=None):
    return PlanOptions(ignored_fields=[IgnoredField(path=path, kind=kind) for path in paths])


def test_ignored_fields_leave_the_diff_and_the_object_says_so():
    old, new = config_map(a="1"), marked(config_map(a="2"), {"checksum/a": "b"})
    noisy = 'metadata.annotations["checksum/*"]'

    assert hunks(old, new, planner=ignoring(noisy)) == ["@@ data @@", '- a: "1"', '+ a: "2"']
    assert "(some changed fields are ignored)" in printed(target(old, new), planner=ignoring(noisy))
    assert "ignored" not in printed(target(old, new), planner=ignoring("data.b"))
    assert "checksum/a" in printed(target(old, new), planner=ignoring(noisy, kind="Secret"))
    assert "checksum/a" not in printed(target(None, new), planner=ignoring(noisy, kind="ConfigMap"))


@pytest.mark.parametrize("path", ["spec", "spec.selector", "[*]"])
def test_the_ignore_list_hides_no_finding_and_no_version(path):
    change = target(deployment(), deployment(app="shop", image="app:2"))
    text = printed(change, planner=ignoring(path))

    assert 'spec.selector.matchLabels.app: "web" -> "shop"  # forces replacement' in text
    assert ("image app: 1 -> 2" in text, "Status: blocked" in text) == (True, True)
    assert (
        reviewed(change, diff=True, planner=ignoring(path)).changes[0].diff
        == reviewed(change, diff=True).changes[0].diff
    )


@pytest.mark.parametrize(("count", "last"), [(40, "+   k3: v"), (600, "# ConfigMap shop/c599 will be created")])
def test_a_comment_shortens_every_diff_before_it_drops_an_object(count, last):
    data = {f"k{number}": "v" * 60 if number > 3 else "v" for number in range(60)}
    new = [marked(config_map(**data), name=f"c{number}") for number in range(count)]

    text = plan_as_markdown(reviewed(target(None, new, release("shop")), diff=True))

    assert len(text.encode()) < MOST_BYTES
    assert text.count("will be created") == count
    assert last in text[text.rindex("# ConfigMap") :]


def test_the_config_file_gives_the_ignore_list_and_a_wrong_path_is_an_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config, change = tmp_path / ".fieldlock.yaml", ([config_map(a="1", b="1")], [config_map(a="2", b="2")], "--diff")

    config.write_text("diff:\n  ignore:\n    - path: data.a\n")
    text = plan(*change).stdout
    assert ("+ a:" in text, "+ b:" in text) == (False, True)

    config.write_text("diff:\n  ignore:\n    - path: metadata.labels.helm.sh/chart\n")
    with pytest.raises(InputError, match=r"fieldlock.yaml:3: diff.ignore\[0\]: cannot read the path"):
        plan(*change)


def helm_release(**values):
    return thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"interval": "1m", "values": values})


def helm_application(**helm):
    return thing("argoproj.io/v1alpha1", "Application", spec={"source": {"chart": "web", "helm": helm}})


@pytest.mark.parametrize(
    "holder",
    [
        lambda value: helm_release(auth={"rootPassword": value[-5:]}),
        lambda value: helm_release(env=[{"name": "API_TOKEN", "value": value}]),
        lambda value: helm_release(password=value, url=f"db?p={value}"),
        lambda value: helm_application(valuesObject={"apiKey": value}),
        lambda value: helm_application(parameters=[{"name": "auth.password", "value": value}]),
        lambda value: helm_application(parameters=[{"name": "secretKey", "value": value}]),
        lambda value: thing(
            "fluxcd.controlplane.io/v1", "ResourceSet", spec={"resources": [helm_release(token=value)]}
        ),
        lambda value: helm_application(values=f"size: 1\npassword: {value}\n"),
        lambda value: config_map(**{"values.yaml": f"size: 1\npassword: {value}\n"}),
        lambda value: config_map(addon=f"apiVersion: v1\nkind: Secret\nstringData:\n  a: {value}\n"),
    ],
)
def test_a_credential_outside_a_secret_is_hidden(holder):
    old, new = holder("first-zqxj1"), holder("second-zqxj2")
    for text in (printed(target(old, new)), printed(target(None, new))):
        assert "(sensitive)" in text
        assert "zqxj" not in text


def test_values_that_only_refer_to_a_credential_are_shown():
    ref = {"name": "login", "secretKey": "admin-key"}
    values = {"existingSecretKey": "the-key", "passwordFile": "/etc/pw", "token": "${TOKEN}", "usePassword": True}
    assert "(sensitive)" not in printed(target(None, helm_release(ref=ref, apiKey="<< inputs.key >>", **values)))


def test_a_removed_api_version_shows_the_one_before_it():
    spec = {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    old, new = (thing(f"autoscaling/{each}", "HorizontalPodAutoscaler", spec=spec) for each in ("v2", "v2beta2"))
    assert 'apiVersion: "autoscaling/v2" -> "autoscaling/v2beta2"' in printed(target(old, new))
    assert 'apiVersion: "autoscaling/v2beta2"' in printed(target(new, new | {"spec": spec | {"maxReplicas": 3}}))
