import json
import os
import shutil

import pytest
from helpers import DATA, cli, documents
from hypothesis import given
from playwright.sync_api import sync_playwright

from coref_cnn import Result
from coref_cnn.view.nesting import nest
from coref_cnn.view.terminal import marked_text

TEXT = "Mira Chen opened a bakery. She sold her bike, and Mira is happy."


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    page = browser.new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    yield page
    page.close()
    assert not problems


@given(documents(crossing=True))
def test_any_spans_nest_and_cover_exactly_their_text(document):
    spans, stack, covered = document.mentions, [], {}
    for event, first, second in nest(spans, len(document.tokens), breaks=range(2, len(document.tokens), 3)):
        if event == "open":
            stack.append(first)
        elif event == "close":
            assert stack.pop() == first
        elif event == "break":
            assert not stack
        else:
            covered |= {position: sorted(stack) for position in range(first, second)}
    assert covered == {p: [i for i, (a, b) in enumerate(spans) if a <= p < b] for p in range(len(document.tokens))}


def test_terminal_text_is_marked_and_harmless():
    result = Result.from_dict({"text": "her aunt \x1b[2J", "clusters": [[[0, 8]], [[0, 3]]]})
    assert marked_text(result, colour=False) == "[[her]2 aunt]1 \ufffd[2J"
    assert "\x1b[36m[" in marked_text(result, colour=True)


def test_a_click_lights_the_chain_and_shows_its_links(page, english, tmp_path):
    (tmp_path / "out.jsonl").write_text(english.resolve(TEXT).to_json())
    cli("view", tmp_path / "out.jsonl", "-o", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert page.text_content("article") == TEXT
    page.click(".m:text-is('She')")
    assert page.locator(".lit").all_text_contents() == ["Mira Chen", "She", "her", "Mira"]
    assert all(word in page.inner_text("#panel") for word in ("probability", "support", "runner-up"))
    assert page.evaluate("getComputedStyle(document.querySelector('.m'), '::after').content") == '"1"'


def test_errors_are_filtered_by_anaphor_type(page, tmp_path):
    response = {
        "doc_key": "sari",
        "text": "Sari menjual sepedanya. Ia pergi.",
        "clusters": [[[0, 4], [13, 22], [24, 26]]],
    }
    (tmp_path / "out.jsonl").write_text(json.dumps(response))
    cli("view", tmp_path / "out.jsonl", "--key", DATA / "formats/sari.conllu", "-o", tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("#panel .row").all_text_contents() == [
        "nya → Sarimissed link, pronoun",
        "sepedanya → Sariwrong link, nominal",
    ]
    page.select_option("#type", "pronoun")
    assert (page.locator("#panel .row").count(), page.locator(".recall").all_text_contents()) == (1, ["nya"])
    assert page.locator(".precision").count() == 0


def test_markup_stays_text_on_the_page_and_in_a_notebook(page):
    text = '</script><img src=x onerror="alert(1)"> <!-- {{script}} &amp; it'
    result = Result.from_dict({"doc_key": "</title></script><b>", "text": text, "clusters": [[[0, 39], [62, 64]]]})
    page.set_content(result.to_html())
    page.click(".m")
    assert (page.text_content("article"), page.text_content("#document")) == (text, "</title></script><b>")
    assert page.locator("img, b").count() == 0 and "<img" in page.inner_text("#panel")
    page.goto("about:blank")
    page.set_content(result._repr_html_())
    assert page.frame_locator("iframe").locator("article").text_content() == text


def test_a_book_on_a_phone(page):
    line, lines = "Mira sold her bike.\n", 20_000
    spans = [[index * len(line) + a, index * len(line) + b] for index in range(lines) for a, b in ((0, 4), (10, 13))]
    page.set_viewport_size({"width": 375, "height": 700})
    page.set_content(Result.from_dict({"text": line * lines, "clusters": [spans]}).to_html())
    page.click("#panel .row")
    assert page.evaluate("document.querySelectorAll('.lit').length") == 2 * lines
    assert page.evaluate("document.querySelectorAll('#panel .row').length") <= 202
    assert page.evaluate("document.documentElement.scrollWidth") == 375
