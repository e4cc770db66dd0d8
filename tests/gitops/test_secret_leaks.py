"""No output holds a Secret's value, whatever the real tools make of it."""

import base64
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from fieldlock.cli.main import fieldlock
from fieldlock.documents.write import to_yaml
from fieldlock.model.errors import FieldlockError
from tests.gitops.repo import chart, config_map, deployment, flux_kustomization, release, resource

MARK = "zqxjkvw"
PASSWORD = f'{MARK} p@ss/"w<&\n{MARK}'
HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n"
EXAMPLE = Path(__file__).parents[2] / "examples" / "derive"
PIPELINES = [
    "urlquery",
    "quote",
    "squote",
    "toJson",
    "toYaml",
    "js",
    "html",
    'printf "%q"',
    "nindent 4",
    "b64enc",
    "b64enc | urlquery",
    *(f'printf "{user}:%s" | b64enc' for user in ("a", "ab", "abc")),
    'dict "auth" | toJson | b64enc',
]


def run(*arguments):
    try:
        return CliRunner().invoke(fieldlock, arguments, catch_exceptions=False).output
    except FieldlockError as error:
        return str(error)


def assert_hidden(text):
    encoded = (base64.b64encode(f"{'  '[:shift]}{MARK}".encode()).decode()[4:8] for shift in range(3))
    assert [form for form in (MARK[:4], MARK[-4:], *encoded) if form in text] == [], text


def every_report(*arguments):
    runs = ([f"--output={output}", "--diff"] for output in ("text", "json", "markdown", "github", "html"))
    text = "".join(run("plan", "--git=main", *arguments, *flags) for flags in (*runs, []))
    assert_hidden(text)
    return text


def with_release(repo, template, **spec):
    values = resource("v1", "Secret", "values", "shop", stringData={"values.yaml": to_yaml({"pw": PASSWORD})})
    installed = release(source="GitRepository", valuesFrom=[{"kind": "Secret", "name": "values"}], **spec)
    repo.commit({**chart("web", templates=[config_map("shown", text="none")]), "cluster/web.yaml": [values, installed]})
    repo.write({"web/templates/extra-0.yaml": template})
    repo.edit("web/Chart.yaml", "1.0.0", "1.0.1")


def test_a_value_in_helms_error(repo):
    forms = " ".join(f"(.Values.pw | {pipeline})" for pipeline in PIPELINES)
    with_release(repo, f'{{{{ list "refused" {forms} | join "; " | fail }}}}')
    assert "refused; (sensitive); " in every_report()


def test_a_value_in_a_charts_objects(repo):
    entries = "".join(f"  k{at}: {{{{ .Values.pw | {each} | toJson }}}}\n" for at, each in enumerate(PIPELINES))
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shown}\n"
    with_release(repo, f"{head}data:\n{entries}  {{{{ .Values.pw | urlquery | quote }}}}: key\n")
    assert "+ k0: ${SECRET}" in every_report()


def copies(version):
    """A Secret's value in each place that a diff shows besides a changed field."""
    value = f"{MARK}-{MARK}"
    login = resource("v1", "Secret", "login", stringData={"pw": value, "pin": "31415926535", "other": version})
    containers = [{"name": value, "image": f"{value}/app:{version}", "workingDir": value}, {"name": version}]
    labels = {"helm.sh/chart": f"{value}-1.{version}", value: version}
    spec = {"before": value, "version": version, "pin": 31415926535, value: 1, "containers": containers}
    spec |= {"list": [value, version], "text": f"a\n{value}\n{version}\n", "items": [{"x": value}, {"x": version}]}
    things = [resource("example.com/v1", "Thing", f"thing-{at}", spec=spec) for at in range(3)]
    return [login, *(each | {"metadata": each["metadata"] | {"labels": labels}} for each in things)]


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize("count", [2, 4], ids=["hunks", "repeats"])
def test_a_copy_in_context_lines_bodies_versions_and_repeats(repo, is_new, count):
    repo.commit({} if is_new else {"all.yaml": copies("1")[:count]})
    repo.write({"all.yaml": copies("2")[:count]})
    text = every_report()
    assert "31415926535" not in text
    assert ("+   before: (sensitive)" if is_new else "image (sensitive)/app: 1 -> 2") in text
    assert is_new or ("  before: (sensitive)" if count == 2 else 'label (sensitive): "1" -> "2" (in 3 objects)') in text


@pytest.mark.parametrize(
    "body", [f"stringData: {{pw: {MARK}}}", f"stringdata: {{pw: {MARK}}}", f"data: {{pw:{MARK}}}", f"data: [{MARK}]"]
)
def test_the_body_of_a_new_secret_and_of_what_embeds_one(repo, body):
    owner = resource(
        "example.com/v1", "Thing", "owner", spec={"extra": [yaml.safe_load(f"{HEAD}stringData: {{a: {MARK}}}")]}
    )
    repo.commit()
    repo.write({"s.yaml": f"{HEAD}{body}\n", "owner.yaml": owner})
    assert "+ kind: Secret" in every_report()


def test_a_value_that_is_also_part_of_a_key_does_not_change_the_verdict(repo):
    def cluster(domain):
        values = resource("v1", "Secret", "values", "shop", stringData={"values.yaml": f"domain: {domain}"})
        return [values, release(source="GitRepository", valuesFrom=[{"kind": "Secret", "name": "values"}])]

    def selecting(tier):
        return to_yaml(deployment(tier)).replace("app:", "example.com/tier:")

    repo.commit({**chart("web"), "web/templates/deployment.yaml": selecting("a"), "c/web.yaml": cluster("example.com")})
    repo.write({"c/web.yaml": cluster("example.org")})
    assert "Deployment web" not in repo.plan().actions
    repo.write({"c/web.yaml": cluster("example.com"), "web/templates/deployment.yaml": selecting("b")})
    assert repo.plan().actions["Deployment web"] == "replace"


def test_a_line_of_an_env_file_that_is_not_utf_8(repo):
    repo.write({"app/kustomization.yaml": generator(envs=["s.env"])})
    (repo.root / "app/s.env").write_bytes(f"a={MARK}\xe9\n".encode("latin-1"))
    text = run("plan", "/dev/null", "app")
    assert ("invalid utf8" in text, " ".join(map(str, MARK.encode())) in text) == (True, False)


def test_render_keeps_a_resource_that_only_shares_a_host_with_a_secret(repo):
    objects = list(yaml.safe_load_all((EXAMPLE / "app.yaml").read_text()))
    unrelated = resource("v1", "Secret", "registry", "other", stringData={"url": "registry.example.com"})
    repo.write({"alone.yaml": objects, "both.yaml": [*objects, unrelated]})
    alone, both = (run("render", file, f"--policy={EXAMPLE / 'policy.yaml'}") for file in ("alone.yaml", "both.yaml"))
    assert ("registry.example.com" in alone, both) == (True, alone)


def test_a_value_in_a_post_renderers_error(repo):
    patch = {"target": {"kind": "ConfigMap"}, "patch": "[{op: add, path: /a, value: b}]"}
    with_release(repo, "", postRenderers=[{"kustomize": {"patches": [patch]}}])
    twice = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ toJson .Values.pw }}}\n---\n" * 2
    repo.write({"web/templates/extra-0.yaml": twice})
    assert "already registered" in every_report()


@pytest.mark.parametrize("value", [f"*{MARK}", f"{{{{{MARK}}}}}", f"!!int {MARK}", f"a\n---{MARK}: [", f"[{MARK}"])
def test_a_value_that_breaks_the_yaml_of_a_bare_chart(repo, value):
    repo.commit({**chart("web"), "web/templates/secret.yaml": f"{HEAD}stringData:\n  a: {{{{ .Values.a }}}}\n"})
    repo.write({"web/values.yaml": to_yaml({"app": "web", "a": value})})
    assert "helm" in every_report()


@pytest.mark.parametrize("key", ["dbPassword", "pw", "clientSecret"])
def test_a_password_among_the_values_of_a_bare_chart(repo, key):
    repo.commit(chart("web", values=f"app: web\n{key}: '{MARK}, {MARK}'\n"))
    repo.write({"web/templates/check.yaml": f'{{{{ fail (printf "%s is weak" (urlquery .Values.{key})) }}}}'})
    assert "(sensitive) is weak" in every_report()


def generator(**fields):
    return {"secretGenerator": [{"name": "login", **fields}]}


def patched(patch, **fields):
    return {"resources": ["s.yaml"], "patches": [{"patch": patch, **fields}]}


@pytest.mark.parametrize(
    ("kustomization", "content"),
    [
        (generator(literals=[MARK]), ""),
        (generator(literals=[f"a={MARK}", f"a={MARK}"]), ""),
        (generator(literals=[{"a": MARK}]), ""),
        (generator(literals=f"a={MARK}"), ""),
        (generator(literals=[f"a:{MARK}=="]), ""),
        (generator(literals=[f"a={MARK}"], behavior="merge"), ""),
        (generator(files=[f"a={MARK}"]), ""),
        (generator(envs=[f"a={MARK}"]), ""),
        (generator(envs=["s.yaml"]), f"a: {MARK}\n"),
        (generator(envs=["s.yaml"]), f"a={MARK}\na={MARK}\n"),
        (generator(envs=["s.yaml"]), f"a='b\n{MARK}'\n{MARK}'\n"),
        (generator(envs=["s.yaml"]), f"a='b\n{MARK}'\n"),
        ({"resources": ["s.yaml"]}, f"{HEAD}stringData: {{a: *{MARK}}}\n"),
        ({"resources": ["s.yaml"]}, f"{HEAD}stringData: {{a: !{MARK}!b c}}\n"),
        ({"resources": ["s.yaml"]}, f"{HEAD}stringData: {{a:{MARK}, a:{MARK}}}\n"),
        ({"resources": ["s.yaml"]}, f"{HEAD}stringData: {{a: !!int {MARK}}}\n"),
        ({"resources": ["s.yaml"]}, f"{HEAD}stringData:\n  a: b\n---{MARK}: c\n"),
        ({"resources": ["s.yaml"], **generator(literals=["b=c"], behavior="merge")}, f"{HEAD}data: {MARK}\n"),
        ({"patches": [{"path": "s.yaml"}]}, f"{HEAD}stringData: {{a: *{MARK}}}\n"),
        ({"patches": [{"path": "s.yaml"}]}, f"{HEAD}stringData: {{a: {MARK}}}\n"),
        (patched(f"{HEAD}stringData: [{MARK}]"), f"{HEAD}stringData: {{a: {MARK}}}\n"),
        (patched(f"stringData: {{a: {MARK}}}"), HEAD),
        (patched(f"[{{op: test, path: /stringData/a, value: {MARK}}}]", target={"kind": "Secret"}), HEAD),
        (patched(f"[{{op: set, path: /stringData/a, value: {MARK}}}]", target={"kind": "Secret"}), HEAD),
    ],
)
def test_a_value_in_a_kustomization_that_is_wrong(repo, kustomization, content):
    repo.commit({"app/kustomization.yaml": {"resources": ["s.yaml"]}, "app/s.yaml": HEAD})
    repo.write({"app/kustomization.yaml": kustomization, "app/s.yaml": content})
    assert "No changes" not in every_report()
    assert_hidden(run("plan", "/dev/null", "app"))


def test_a_value_that_flux_substitutes(repo):
    variables = resource("v1", "Secret", "variables", "flux-system", stringData={"PW": f"*{MARK}: ["})
    applier = flux_kustomization(
        "app", "./app", postBuild={"substituteFrom": [{"kind": "Secret", "name": "variables"}]}
    )
    repo.commit({"cluster/app.yaml": [variables, applier], "app/a.yaml": config_map("a", text="${PW}")})
    repo.write({"app/a.yaml": config_map("a", text="${PW} ${PW")})
    assert "substitution fails" in every_report()


@pytest.mark.parametrize(
    "body",
    [
        f"stringData: {{pw:{MARK}}}",
        f"stringData: {{pw:{MARK}.{MARK}/{MARK}}}",
        f"data: {{pw={MARK}}}",
        f"data: {{pw={MARK[:4]}}}",
        f"stringData:\n  pw:{MARK}",
        f"stringData:\n- pw={MARK}",
        f"stringData:\npw: {MARK}",
        f"stringData: {{pw: {{{MARK}}}}}",
        f"stringdata: {{pw: {MARK}}}",
        f"stringData: {{pw: a}}\npw={MARK}.{MARK}:",
        f"data: {{pw: {MARK}}}",
    ],
)
@pytest.mark.parametrize("flags", [[], ["--applier=kubectl"]])
def test_a_mistyped_secret(repo, body, flags):
    repo.commit({"s.yaml": f"{HEAD}immutable: true\nstringData: {{pw: old}}\n"})
    repo.write({"s.yaml": f"{HEAD}immutable: true\n{body}\n"})
    assert "Secret login" in every_report(*flags)


def test_the_servers_answer_about_mistyped_secrets(repo):
    bodies = [f"stringData: {{pw:{MARK}.{MARK}: a}}", f"pw={MARK}.{MARK}: a", f"data: {{pw: {MARK}}}"]
    repo.commit()
    repo.write({f"s{at}.yaml": f"{HEAD.replace('login', f's{at}')}{body}\n" for at, body in enumerate(bodies)})
    login = resource("v1", "Secret", "login", stringData={"pw": MARK * 100})
    repo.write({"copy.yaml": [login, resource("v1", "Service", "web", spec={"externalName": f"{MARK * 100}!"})]})
    text = run("plan", "--git=main", "--sandbox")
    assert "4 invalid" in text
    assert_hidden(text)


def test_a_hidden_path_can_be_allowed_as_it_is_suggested_and_in_full(repo):
    repo.commit({"s.yaml": f"{HEAD}stringData: {{pw: old}}\n"})
    repo.write({"s.yaml": f"{HEAD}stringData: {{pw:{MARK}}}\n"})
    text = every_report()
    suggested = text[text.rindex("allow:") : text.rindex("Status:")].replace("say why this is intended", "a test")
    assert yaml.safe_load(suggested)["allow"][0]["paths"] == ['data["pw:(sensitive)"]']
    for entry in (suggested, suggested.replace("(sensitive)", MARK)):
        repo.write({".fieldlock.yaml": entry})
        assert repo.plan().status == 0


@pytest.mark.parametrize("output", ["yaml", "json"])
@pytest.mark.parametrize("conflicts", [False, True])
def test_render_hides_copies(repo, output, conflicts):
    objects = list(yaml.safe_load_all((EXAMPLE / "app.yaml").read_text()))
    (owner,) = (each for each in objects if each["kind"] == "WebApp")
    owner["spec"]["image"] = f"{MARK}-{MARK}"
    for each in owner["spec"]["resources"]:
        if each["kind"] == "ConfigMap":
            each["data"] = {f"{MARK}-{MARK}": "key"}
        elif conflicts:
            each["spec"]["template"]["spec"]["containers"][0]["image"] = "other"
    repo.write({"all.yaml": [*objects, resource("v1", "Secret", "login", stringData={"pw": f"{MARK}-{MARK}"})]})
    text = run("render", "all.yaml", f"--policy={EXAMPLE / 'policy.yaml'}", f"--output={output}")
    assert "(sensitive)" in text
    assert_hidden(text)
