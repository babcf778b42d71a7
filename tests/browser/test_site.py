"""A site of a small notebook, the two games and one lesson, in Chromium and Firefox."""

import re

import numpy as np
import pytest

from rlcore.commands import main
from tests.browser.firefox import FIREFOX, firefox_page
from tests.browser.site import PHONE, WORK_ALL, hosted
from tests.site import sample
from tests.support import LESSONS, lab_names

expect = pytest.importorskip("playwright.sync_api").expect

LESSON = LESSONS[3]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("math_core", reason="the html extra is not installed")
    folder = tmp_path_factory.mktemp("site")
    small = sample.small(folder / "small.ipynb")
    games = sample.write(folder / "games.ipynb", *sample.GAMES)
    assert main(["export", "site", *map(str, (LESSON, small, games)), "--to", f"{folder}/to"]) == 0
    return folder / "to"


@pytest.fixture
def small(site, page):
    page.goto((site / "small.html").as_uri())
    return page.locator(".lab")


def shown(lab):
    return lab.locator(".words").inner_text()


def press(lab, text):
    lab.get_by_role("button", name=text, exact=True).click()


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("name", ["index", "00_glossary", "small", "games", LESSON.stem])
def test_a_page_is_whole_and_accessible(name, device, site, page):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page, asked, errors = page.context.browser.new_page(**device), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((site / f"{name}.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert [problem["id"] for problem in axe.run(page).response["violations"]] == []
    assert all(url.startswith((site.as_uri(), "data:")) for url in asked)
    assert errors == []
    for url in page.evaluate("[...document.links].map(link => link.href)"):
        if url.startswith("file:"):
            assert (site / url.removeprefix(f"{site.as_uri()}/").partition("#")[0]).is_file()


def test_every_control_of_a_lesson_works(site, page):
    with hosted(site) as address:
        page.goto(f"{address}{LESSON.stem}.html")
        assert page.locator(".lab").count() == len(lab_names(LESSON))
        assert page.evaluate(WORK_ALL) == []


@pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH; RLCORE_FIREFOX may name one")
def test_firefox(site, tmp_path):
    with firefox_page(tmp_path / "profile") as page:
        for name in (LESSON.stem, "games"):
            page.goto((site / f"{name}.html").as_uri())
            page.wait_for_function("() => document.readyState === 'complete'")
            assert page.evaluate(WORK_ALL) == []


def test_the_words_and_the_picture_always_match_the_controls(small):
    lab, rng, pictures, remarks = small.nth(0), np.random.default_rng(0), {}, 0
    moves = [
        lambda: lab.get_by_role("slider", name="a").fill(str(rng.integers(12))),
        lambda: lab.get_by_role("slider", name="b").press(rng.choice(["ArrowLeft", "ArrowRight"])),
        lambda: lab.get_by_role("combobox").select_option(index=int(rng.integers(2))),
        lambda: lab.get_by_role("checkbox").click(),
        lambda: press(lab, "new seed"),
        lambda: press(lab, "high"),
    ]
    for index in rng.integers(len(moves), size=60):
        moves[index]()
        a, b = lab.locator(".number").all_inner_texts()
        kind, on = lab.locator("select").input_value(), lab.get_by_role("checkbox").is_checked()
        seed = re.search(r"seed (\d)", lab.inner_text())[1]
        assert shown(lab) == f"{a} {float(b)} {kind} {on} {seed}"
        picture = lab.locator("img").get_attribute("src")
        assert pictures.setdefault(picture, shown(lab)) == shown(lab)
        has_remark = bool(lab.locator(".remark").inner_text())
        assert has_remark == bool(lab.locator(".moved").count())
        remarks += has_remark
    assert 0 < remarks < 60


def test_the_settings_of_a_preset_and_of_a_demo_are_there(small):
    lab = small.nth(0)
    press(lab, "high")
    assert shown(lab) == "9 0.55 <b>x</b> False 0"
    lab.get_by_role("slider", name="b").fill("3")  # The demo has added 0.25 to the stops.
    lab.get_by_role("checkbox").check()
    assert shown(lab) == "9 0.25 <b>x</b> True 0"


def test_a_picture_that_is_slow_to_come_leaves_no_old_one(site, page):
    with hosted(site) as address:
        page.route("**/*.webp", lambda route: None)  # No picture ever arrives.
        page.goto(f"{address}small.html", wait_until="domcontentloaded")
        lab = page.locator(".lab").first
        before = lab.locator("img").element_handle()
        lab.get_by_role("slider", name="a").press("End")
        assert not before.evaluate("image => image.isConnected")
        assert shown(lab).startswith("11 ")


def test_touch(site, page):
    phone = page.context.browser.new_page(**PHONE)
    phone.goto((site / "small.html").as_uri())
    lab = phone.locator(".lab").first
    slider = lab.get_by_role("slider", name="a")
    slider.scroll_into_view_if_needed()
    box, session = slider.bounding_box(), phone.context.new_cdp_session(phone)
    for kind, share in [("Start", 0.2), ("Move", 0.5), ("Move", 1), ("End", None)]:
        finger = {"x": box["x"] + (share or 0) * box["width"], "y": box["y"] + box["height"] / 2}
        event = {"type": f"touch{kind}", "touchPoints": [finger] if share else []}
        session.send("Input.dispatchTouchEvent", event)
    expect(lab.locator(".words")).to_have_text(re.compile("^11 "))
    lab.locator("img").tap()
    assert lab.locator("img").bounding_box()["width"] > 2 * 390


def test_play_shows_every_stop_and_stops_when_it_leaves_the_screen(small, page):
    record = """words => {
        window.seen = [];
        new MutationObserver(() => seen.push(words.innerText)).observe(words, {childList: true});
    }"""
    lab = small.nth(1)
    play = lab.get_by_role("button", name="play")
    lab.locator(".words").evaluate(record)
    play.press("Enter")
    page.wait_for_function("seen.length === 3")
    play.wait_for()  # It has stopped at the end, and now starts again.
    page.evaluate("document.body.style.paddingBottom = '2000px'")
    play.evaluate("button => { button.click(); scrollTo(0, 1e6) }")
    play.wait_for()
    seen = page.evaluate("seen")
    assert seen[:4] == ["-4", "-6", "-12", "-3"]
    assert seen[-1] != "-12"


def test_buttons_boxes_errors_and_exercises(small, page):
    lab = small.nth(2)
    for text in ("down", "left", "up"):
        press(lab, text)
    assert shown(lab) == "2 down left"
    assert "no more moves" in lab.locator(".remark").inner_text()
    lab = small.nth(3)
    lab.get_by_label("row p").select_option("0")
    assert "ZeroDivisionError" in shown(lab)
    assert lab.locator("img").count() == 0
    link = page.locator(".needs-python").get_by_role("link", name="download")
    assert link.get_attribute("href") == "notebooks/small.ipynb"


@pytest.fixture(scope="module")
def games():
    exec("\n".join(sample.GAMES), names := {})
    yield names
    for name in ("casino", "play"):
        names[name].close()


def assert_same_words(lab, picture):
    assert lab.locator("code").inner_text() == picture.headline[0]
    rows = [] if picture.summary is None else picture.summary.itertuples()
    assert lab.locator("tr:not(:first-child) > *").all_inner_texts() == [
        str(cell) for row in rows for cell in row
    ]


def test_the_slot_machines_pay_what_the_lab_pays(site, page, games):
    page.goto((site / "games.html").as_uri())
    lab, pulls = page.locator(".lab").nth(0), ()
    press(lab, "new seed")
    for arm in np.random.default_rng(0).integers(5, size=30).tolist():
        pulls += (arm,)
        press(lab, str(arm)) if arm % 2 else lab.locator(".cabinet").nth(arm).click()
        assert_same_words(lab, picture := games["casino"].experiment(pulls, False, seed=1))
    averages = picture.table().query("player == 'you'").groupby("arm")["reward"].mean()
    assert re.findall(r"◆ (\S*\d)", lab.inner_text().replace("−", "-")) == [
        f"{average:z.2f}" for average in averages
    ]
    lab.get_by_role("checkbox").check()
    assert_same_words(lab, games["casino"].experiment(pulls, True, seed=1))
    press(lab, "new seed")
    assert shown(lab) == "Pull an arm."


@pytest.mark.parametrize("seed", range(3))
def test_blackjack_deals_what_the_lab_deals(seed, site, page, games):
    page.goto((site / "games.html").as_uri())
    lab, moves = page.locator(".lab").nth(1), ()
    for _ in range(seed):
        press(lab, "new seed")
    for move in np.random.default_rng(seed).choice(["hit", "stick"], size=60).tolist():
        press(lab, move)
        if lab.locator(".remark").inner_text():
            break
        moves += (move,)
        assert_same_words(lab, games["play"].experiment(moves, seed))
    assert sum(map(int, lab.locator("td").all_inner_texts()[1:4])) == 12
