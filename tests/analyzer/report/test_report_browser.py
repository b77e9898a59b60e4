"""The page in real Chromium. Any console error, dialog or request for another resource fails a test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from analyzer.report.page import render
from tests.analyzer.report.studies import EMOJI, LEAD_IN, LOOP, MARKED_UP_NAME, MARKUP

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on PATH")


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        tab = browser.new_page(viewport={"width": 1280, "height": 720})
        tab.faults = []
        tab.on("console", lambda message: tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda r: r.is_navigation_request() or tab.faults.append(r.url))
        yield tab
        browser.close()


@pytest.fixture
def visit(tab, written_files, tmp_path):
    def visit(address="", html=written_files["report.html"]):
        (tmp_path / "report.html").write_bytes(html)
        tab.goto((tmp_path / "report.html").as_uri() + address)
        return tab

    tab.faults.clear()
    yield visit
    assert tab.faults == []


def listed(page):
    return page.locator("#trace-list a").evaluate_all("links => links.map(a => Number(a.dataset.trace))")


def test_sorting_is_numeric_and_keeps_unknown_values_last(visit):
    table = visit().locator("#leaderboard table").first

    def sorted_by(title):
        table.get_by_role("button", name=title).press("Enter")
        return [name[:5] for name in table.locator("td.name").all_text_contents()]

    assert sorted_by("Accuracy") == ["think", "plain", "=_<im"]
    assert sorted_by("Accuracy") == ["plain", "think", "=_<im"]
    expect(table.locator("[aria-sort=ascending]")).to_have_text("Accuracy (%)")
    assert sorted_by("Characters") == ["think", "=_<im", "plain"]  # 1,634 before 86 before 5


def test_filters_and_search(visit):
    page = visit()
    cases = [
        ("model", "plain", [4, 5, 6]),
        ("task", "sums", list(range(8))),
        ("level", "4", [2, 3, 6]),
        ("answer", "Not correct", [1, 4, 6]),
        ("answer", "Not graded", [7]),
        ("collapse", "Language repetition", [1]),
    ]
    for name, choice, numbers in cases:
        page.select_option(f"[name={name}]", label=choice)
        assert listed(page) == numbers
        page.select_option(f"[name={name}]", label="All")
    page.fill("[name=search]", "NEEDLE (a+b")
    assert listed(page) == [2]
    expect(page.locator(".hit")).to_have_text("needle (a+b")
    page.fill("[name=search]", "haystack")
    expect(page.locator("#panes")).to_have_text("No trace matches.")


def test_sentences_are_cut_at_code_points_and_coloured_by_their_values(visit):
    page = visit("#trace=0")
    assert page.locator(".response").text_content() == EMOJI
    assert "".join(page.locator("[data-sentence='1']").all_text_contents()) == " Wait, that is 𝑥 again."
    expect(page.locator(".opener")).to_have_text("Wait")
    expect(page.locator(".landmark.thinking + span")).to_have_text("The answer is 4.")

    def background(sentence):
        return page.locator(f"[data-sentence='{sentence}']").first.evaluate(
            """span => {
              const pen = new OffscreenCanvas(1, 1).getContext("2d");
              pen.fillStyle = getComputedStyle(span).backgroundColor;
              pen.fillRect(0, 0, 1, 1);
              return [...pen.getImageData(0, 0, 1, 1).data];
            }"""
        )

    assert [bytes(background(index)).hex() for index in (0, 1)] == ["fbc9a8ff", "6fa3dcff"]
    page.select_option("#colour", "rasm")
    assert [bytes(background(index)).hex() for index in (0, 1, 2)] == ["b2a6dcff", "f7b058ff", "00000000"]


def test_a_forced_wait_is_labelled_and_is_no_reflection(visit, forced):
    page = visit("#trace=0", render.render_page(forced, []))
    expect(page.locator(".landmark[aria-label=Forced] + span")).to_have_text("Wait, that is 𝑥 again.")
    assert page.locator(".opener").count() == page.get_by_role("button", name="Next reflection").count() == 0


def test_a_loop_is_marked_and_folded(visit, written):
    page = visit()
    page.get_by_role("link", name="Language repetition", exact=True).click()
    expect(page.locator(".pane header")).to_contain_text("Trace 1")
    expect(page.locator("#viewer")).to_be_in_viewport(ratio=0.9)
    before = page.locator(".landmark[aria-label^='Language repetition']").evaluate(
        "at => { const r = new Range(); r.setStart(at.parentNode, 0); r.setEndBefore(at); return `${r}` }"
    )
    assert before == (LEAD_IN + LOOP)[: written.traces["loop_onset"][1]]
    last = page.locator(".loop span").last
    expect(last).to_be_hidden()
    page.locator(".loop summary").press("Enter")
    expect(last).to_be_visible()
    assert "".join(page.locator(".response span").all_text_contents()) == LEAD_IN + LOOP * 200


def test_two_models_stand_side_by_side_and_the_address_brings_them_back(visit):
    page = visit()
    page.select_option("#beside", label="plain")
    page.click("[data-trace='1']")
    assert page.url.endswith("#trace=1&beside=5")
    page.reload()
    expect(page.locator(".response").last).to_have_text("It is 7.")
    left, right = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"] + 1
    page.go_back()
    expect(page.locator(".response").last).to_have_text("It is 5.")


def test_the_viewer_works_from_the_keyboard(visit):
    page = visit()
    page.focus("[name=search]")
    for key in ("Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("[data-trace='2']")).to_be_focused()
    expect(page.locator(".response")).to_contain_text("needle")
    for key in ("ArrowUp", "ArrowUp", *["Tab"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".readout")).to_have_text(
        "Sentence 2 of 4 · probability 0.400 · RASM 8.00 · reflection"
    )
    page.locator(".text").press("ArrowRight")
    expect(page.locator(".readout")).to_have_text("Sentence 3 of 4 · probability 0.800")


def test_markup_stays_text(visit):
    page = visit("#trace=7")
    assert page.locator(".response").text_content() == MARKUP
    shown = MARKED_UP_NAME.replace("\x1b", r"\x1b")
    expect(page.locator(".pane h3")).to_contain_text(shown)
    expect(page.locator("#leaderboard td.name").nth(2)).to_contain_text(shown)
    expect(page.locator("#notices")).to_contain_text("Mind <b>this</b>")
    expect(page.locator("#skipped")).to_contain_text("a[red].jsonl: no text")
    assert page.locator("b, img:not(figure img)").count() == 0


def test_a_link_to_a_trace_that_the_page_lacks_names_the_command(visit, written, monkeypatch):
    monkeypatch.setattr(render, "PAGE_BYTES", 0)
    monkeypatch.setattr(render, "LEAST_TRACE_BYTES", 3000)
    page = visit("#trace=1", render.render_page(written, []))
    expect(page.locator("#panes code")).to_have_text("aha-eval show DIR 1")


@pytest.mark.parametrize("width", [1024, 1280])
def test_nothing_is_wider_than_a_laptop(visit, width):
    page = visit("#trace=0&beside=7")
    page.set_viewport_size({"width": width, "height": 720})
    too_wide = (
        "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth).map(node => node.className)"
    )
    assert page.locator("html, .scroller, .pane, .text, #tools").evaluate_all(too_wide) == []
