"""The HTML report, as a reviewer uses it."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from fieldlock.model.errors import Location
from fieldlock.model.objects import ObjectId, SyncSettings
from fieldlock.model.targets import Gap
from fieldlock.report import digest
from fieldlock.report.allow_advice import allow_advice
from fieldlock.report.html.page import plan_as_html
from fieldlock.report.status import meaning_of_status
from tests.plan.samples import claim, config_map, database, deployment, job, marked, reviewed, target

APPS = ObjectId("kustomize.toolkit.fluxcd.io", "Kustomization", "flux-system", "apps")
MARKUP = "EVIL</script><!--<script>alert(1)</script><img src=x onerror=alert(1)>\"'&amp; $style #&=% \u00e9"
PHONE = {"width": 360, "height": 740}


def cluster(name, old, new, release="shop"):
    """A target whose objects all come from one HelmRelease."""
    key = ObjectId("helm.toolkit.fluxcd.io", "HelmRelease", "shop", release)
    plain = target(old, new, SyncSettings(applier="flux", through=str(key)), name=name)
    old, new = ([replace(each, delivered_by=(APPS, key)) for each in side] for side in (plain.old, plain.new))
    return replace(plain, old=old, new=new)


@pytest.fixture(scope="module")
def plan():
    """Both clusters get a new image. Production also loses a claim, and has an object of an unknown kind."""
    old, new = [deployment()], [deployment(image="app:2"), config_map(greeting="hello")]
    production = cluster("production", [*old, claim(), database()], [*new, database(size=2)])
    gap = Gap(category="release", subject="HelmRelease shop/cache", reason="the chart could not be pulled")
    return reviewed(cluster("staging", old, new), production, gaps=[gap], diff=True)


@pytest.fixture
def page(opened, plan):
    return opened(plan)


def cards(page):
    return page.locator(".card h3 .name")


def row(page, name):
    return page.get_by_role("treeitem", name=name)


def test_it_opens_with_what_matters_in_the_words_of_the_other_reports(page, plan):
    expect(page).to_have_title("fieldlock: blocked")
    expect(page.locator("header")).to_contain_text(meaning_of_status(plan))
    expect(page.locator("#summary")).to_have_text(digest.summary_of(plan))
    titles = ["What blocks", "Not checked", "Version changes", "What the change reaches", "Other changes"]
    expect(page.locator("h2")).to_have_text(titles)
    blocks, not_checked, versions, *_ = page.locator("section").all()
    expect(blocks).to_contain_text(re.compile("PersistentVolumeClaim shop/data will be deleted.*DESTROYS.*allow:"))
    expect(not_checked).to_contain_text(re.compile("could not be pulled.*HelmRelease shop/cache.*Database"))
    expect(versions).to_contain_text("image app (in staging, production)1 \u2192 22 objects")


def test_a_plan_without_changes_has_only_its_status(opened):
    page = opened(reviewed(target(claim(), claim())))

    expect(page.locator("h1")).to_contain_text("passed")
    expect(page.locator("section, nav:visible")).to_have_count(0)


@pytest.mark.parametrize(
    ("details", "status", "title"),
    [
        ({}, "incomplete", "Not checked"),
        ({"broken": True}, "blocked", "What blocks"),
        ({"broken": True, "is_undelivered": True}, "incomplete", "Not checked"),
    ],
)
def test_a_gap_stands_under_what_it_does(opened, details, status, title):
    page = opened(reviewed(gaps=[Gap(category="release", subject="cache", reason="no such\nchart", **details)]))

    expect(page.locator(".status")).to_have_text(status)
    expect(page.locator("section")).to_have_text(re.compile(rf"^{title}.*no such\s+chart.*\s*cache"))


def test_with_strict_only_the_gaps_that_fail_the_run_block(opened):
    gap = Gap(category="release", subject="cache", reason="no chart")
    page = opened(reviewed(gaps=[gap, replace(gap, subject="mended", old_side_failed=True)], strict=True))

    expect(page.locator("section")).to_have_text(
        [re.compile("^What blocks.*cache$"), re.compile("^Not checked.*mended$")]
    )


def test_the_allow_entries_can_be_copied(opened, plan):
    page = opened(plan, permissions=["clipboard-read", "clipboard-write"])
    lead, entries = allow_advice(plan)

    page.get_by_text(lead).click()
    page.get_by_role("button", name="Copy").click()

    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == [line for it in entries for line in it]


def test_objects_with_a_generated_name_have_a_row_each(opened):
    jobs = [job(image) | {"metadata": {"generateName": "migrate-"}} for image in ("app:1", "app:2")]
    page = opened(reviewed(target(None, jobs), diff=True))

    for index, image in enumerate(("app:1", "app:2")):
        row(page, "Job migrate-").nth(index).click()
        expect(page.locator(".line", has_text="image:")).to_contain_text([image])
        expect(cards(page)).to_have_count(1)


def test_a_finding_has_its_values_and_its_place(opened):
    plan = reviewed(target([deployment(), claim()], [deployment("shop"), claim("slow")]), diff=True)
    page = opened(plan)

    expect(page.locator(".finding")).to_have_count(2)
    finding = page.locator(".finding", has_text="spec.storageClassName")
    expect(finding.locator(".line")).to_have_text(['-"fast"', '+"slow"'])
    expect(finding).to_contain_text("app.yaml:1, rule ")


def test_the_tree_leads_from_a_target_to_a_diff(page):
    expect(page.locator("[role=treeitem] .name")).to_have_text(
        ["production", "apps", "shop", "data", "web", "web", "web", "staging", "apps", "shop", "web", "web"]
    )
    row(page, "Target staging").click()
    expect(cards(page)).to_have_text(["Deployment shop/web", "ConfigMap shop/web"])

    row(page, "Deployment shop/web").last.click()
    expect(page.locator(".line.removed, .line.added")).to_have_text(["-image: app:1", "+image: app:2"])
    expect(page.locator("mark")).to_have_text(["1", "2"])
    page.reload()
    expect(cards(page)).to_have_text(["Deployment shop/web"])
    page.go_back()
    expect(cards(page)).to_have_count(2)


def test_filters_add_up_and_narrow_the_tree(page):
    page.get_by_role("button", name="1 blocking").click()
    expect(cards(page)).to_have_text(["PersistentVolumeClaim shop/data"])
    expect(row(page, "Target staging")).to_have_count(0)

    page.get_by_role("button", name="1 not checked").click()
    expect(cards(page)).to_have_text(["PersistentVolumeClaim shop/data", "Database shop/web"])
    expect(page.get_by_role("button", pressed=True)).to_have_count(2)


@pytest.mark.parametrize(
    ("words", "found"),
    [("HELLO", ["ConfigMap shop/web"]), ("staging app:2", ["Deployment shop/web"]), ("staging destroys", [])],
)
def test_search_needs_every_word_in_a_name_or_a_diff(page, words, found):
    page.get_by_role("searchbox").fill(words)

    expect(page.locator("h2")).to_contain_text(["Matching objects"])
    expect(cards(page)).to_have_text(found)


def test_search_also_finds_what_could_not_be_built(page):
    page.get_by_role("searchbox").fill("cache")

    expect(page.locator("h2")).to_have_text(["Not checked", "Matching objects 0 of 6 objects"])
    expect(page.locator(".panel")).to_contain_text("HelmRelease shop/cache")


def test_a_long_diff_opens_at_what_was_searched_for(opened):
    page = opened(reviewed(target(None, config_map(**{f"key{n:04}": "a" for n in range(400)})), diff=True))
    expect(page.get_by_text("key0399")).to_have_count(0)
    page.get_by_role("button", name="more lines").click()
    expect(page.get_by_text("key0399")).to_be_visible()

    page.get_by_role("searchbox").fill("key0300")
    expect(page.get_by_text("key0000")).to_have_count(0)
    expect(page.get_by_text("key0300")).to_be_in_viewport()


def test_a_repeated_change_is_said_once_and_each_object_still_has_it(opened):
    old, new = ([marked(config_map(), name=name, labels={"team": team}) for name in "abc"] for team in ("red", "blue"))
    page = opened(reviewed(target(old, new), diff=True))
    expect(page.get_by_text("label team")).to_be_visible()
    expect(cards(page)).to_have_count(0)

    page.get_by_role("link", name="3 objects").click()
    expect(page.locator(".line.added")).to_have_text(["+team: blue"] * 3)


def test_the_picture_counts_and_leads_to_the_objects(page):
    expect(page.locator(".box")).to_have_text(
        ["production4", "staging2", "shop/shop6", "PersistentVolumeClaim1", "Deployment2", "ConfigMap2", "Database1"]
    )
    expect(page.locator(".reach path")).to_have_count(6)
    expect(page.locator(".reach path.blocks")).to_have_count(2)

    page.locator(".box", has_text="ConfigMap").click()
    expect(cards(page)).to_have_text(["ConfigMap shop/web"])


def test_the_keyboard_is_enough(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/", *"web")
    expect(page.locator("h2")).to_contain_text(["5 of 6 objects"])
    press("Tab", "Space")
    expect(page.get_by_role("button", pressed=True)).to_have_text("1 blocking")
    press("Space")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    press(*["Tab"] * page.locator(".filter").count(), "ArrowLeft")
    expect(row(page, "Target production")).to_have_attribute("aria-expanded", "false")
    press("ArrowRight", "ArrowRight", "End", "Home", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    expect(page.get_by_role("treeitem", selected=True)).to_have_text("~webDeployment")
    expect(cards(page)).to_have_text(["Deployment shop/web"])
    press("Tab", "Enter")
    expect(page.locator("h2").first).to_have_text("What blocks")
    expect(page.locator("main")).to_be_focused()


def test_users_text_stays_text(opened):
    old = [marked(claim(), name=MARKUP, namespace=MARKUP), deployment(), config_map(a="1\n2")]
    new = [deployment(app=MARKUP, image=MARKUP), config_map(a=f"{MARKUP}\u202e")]
    gap = Gap(category=MARKUP, subject=MARKUP, reason=MARKUP, target=MARKUP, location=Location(MARKUP))
    page = opened(reviewed(cluster(MARKUP, old, new, release=MARKUP), gaps=[gap], diff=True))

    for place in ("#summary", "#tree", ".reach", ".card", ".panel"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)
    assert "\u202e" not in page.locator("body").inner_text()
    page.locator("a.box").first.click()
    expect(page.locator("h2")).to_have_text([f"{MARKUP} 3 of 3 objects"])


def test_the_browser_is_told_to_run_no_other_script(browser, plan, tmp_path):
    file = tmp_path / "changed.html"
    file.write_text(plan_as_html(plan).replace("</body>", "<script>document.title = 'ran'</script></body>"))
    with browser.new_page(offline=True) as page:
        page.goto(file.as_uri())

        expect(page.locator("h2").first).to_have_text("What blocks")
        assert page.title() == "fieldlock: blocked"


def test_the_status_shows_without_javascript(opened, plan):
    page = opened(plan, java_script_enabled=False)

    assert digest.summary_of(plan) in page.inner_text("body")
    assert "needs JavaScript" in page.inner_text("body")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks_for(opened, plan, scheme):
    page = opened(plan, color_scheme=scheme)

    measured = page.evaluate(Path(__file__).with_name("contrast.js").read_text())

    assert len(measured) > 50
    assert [each for each in measured if each["contrast"] < 4.5] == []
    assert {each["isOnDark"] for each in measured if each["text"] == "What blocks"} == {scheme == "dark"}


def test_it_fits_a_phone(opened):
    long = "a" * 200
    page = opened(
        reviewed(cluster(long, [deployment()], [deployment(long, long), config_map(a=long)]), diff=True), viewport=PHONE
    )
    expect(page.get_by_text("What blocks").last).to_be_in_viewport()

    page.get_by_text("Filters and tree").click()
    expect(page.get_by_role("tree")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_5000_changed_objects_make_few_elements_and_each_can_be_reached(opened):
    def side(release, value):
        return [marked(config_map(a=f"{value}-{release}-{n}"), name=f"map-{release}-{n}") for n in range(100)]

    page = opened(reviewed(*(cluster(f"c{n}", side(n, "old"), side(n, "new"), f"r{n}") for n in range(50)), diff=True))
    assert page.locator("*").count() < 1500

    page.get_by_role("button", name="5,000 to update").click()
    page.get_by_role("button", name="Show 20 more of 4,980 changes").click()
    expect(cards(page)).to_have_count(40)
    for key in ("End", "ArrowRight", "End", "Enter"):
        page.get_by_role("tree").press(key)
    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()
    expect(page.locator(".line.added")).to_have_text("+a: new-49-99")
    assert page.locator("*").count() < 1500
