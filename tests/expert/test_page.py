"""The page in Chromium and Firefox, as a new user would try it. `elicit` serves it from a thread."""

import logging
import queue
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.resources import files
from urllib.parse import unquote
from urllib.request import Request, urlopen

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import causalmeta as cm
from causalmeta.core.embeddings import Embeddings
from causalmeta.core.icd import codes_of
from causalmeta.expert import web
from causalmeta.expert.answers import read_answers

DESKTOP, PHONE = (1100, 800), (390, 660)
COPD = "Other chronic obstructive pulmonary disease"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, expression):
        script = f"[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => {expression})"
        return self.driver.execute_script(f"return {script}", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent.replace(/\\s+/g, ' ').trim()")

    def shows(self, text, selector="main"):
        WebDriverWait(self.driver, 60, 0.05).until(
            lambda _: text in " ".join(self.each(selector, "e.innerText")), f"'{text}' is not in {selector}"
        )

    def click(self, selector, then):
        self[selector].click()
        self.shows(then)

    def press(self, key, then):
        ActionChains(self.driver).send_keys(key).perform()
        self.shows(then)

    def answer(self, count):
        self.click("#ask", "Question 1 of")
        for number in range(count):
            self.press("1", f"Question {number + 2} of")

    def resize(self, size):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)

    def in_view(self, selector):
        box = "e.getBoundingClientRect()"
        found = self.each(selector, f"{box}.top >= 0 && {box}.bottom <= innerHeight && {box}.right <= innerWidth")
        return bool(found) and all(found)

    def check_accessibility(self):
        if not self.driver.execute_script("return 'axe' in window"):
            self.driver.execute_script(files("axe_playwright_python").joinpath("axe.min.js").read_text("utf-8"))
        passes, violations = self.driver.execute_script("return axe.run().then(r => [r.passes.length, r.violations])")
        assert passes > 20
        assert not [(found["id"], [node["html"] for node in found["nodes"]]) for found in violations]


@pytest.fixture(scope="module", params=["Chromium", "Firefox"])
def driver(request):
    firefox = request.param == "Firefox"
    programs = ("firefox-esr", "geckodriver") if firefox else ("chromium", "chromedriver")
    browser, path = map(shutil.which, programs)
    if not (browser and path):
        pytest.skip(f"{' or '.join(programs)} is not installed")
    options = webdriver.FirefoxOptions() if firefox else webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = browser, True
    for argument in ["-headless"] if firefox else ["--headless", "--no-sandbox", "--disable-gpu"]:
        options.add_argument(argument)
    kind = webdriver.Firefox if firefox else webdriver.Chrome
    with kind(options, (webdriver.FirefoxService if firefox else webdriver.ChromeService)(path)) as started:
        yield started


@pytest.fixture(scope="module")
def codes():
    """Forty ICD-10 codes with long titles, and no descriptions."""
    long = [code.code for code in codes_of("icd10").values() if len(code.code) == 3 and len(code.title) > 70]
    names = ["J43", "J45", *long[:38]]
    return Embeddings.of(names, "abc", np.random.default_rng(0).normal(size=(40, 3)))


@pytest.fixture
def answers(tmp_path):
    return tmp_path / "answers.csv"


@pytest.fixture
def opened(driver, codes, answers, monkeypatch):
    """Opens an interview. The page's `outcome` is what `elicit` returns once the server stops."""
    addresses, servers, make_server = queue.Queue(), [], web.make_server
    monkeypatch.setattr(web.webbrowser, "open", addresses.put)
    monkeypatch.setattr(web, "make_server", lambda *a, **k: servers.append(make_server(*a, **k)) or servers[-1])

    @contextmanager
    def open_page(target="J44", z=codes, size=DESKTOP, **options):
        page = Page(driver)
        with ThreadPoolExecutor(1) as pool:
            page.outcome = pool.submit(cm.elicit, z, target, answers, web=True, browser=True, **options)
            page.address = addresses.get(timeout=60)
            page.stop = servers[-1].shutdown
            try:
                page.resize(size)
                driver.get(page.address)
                page.shows(" of ", "#count")
                yield page
            finally:
                page.stop()

    return open_page


def test_the_closest_are_searched_named_stored_and_resumed(opened, answers):
    with opened(expert="Dr A") as page:
        assert len(page.texts("#sources label")) == 40
        page.check_accessibility()
        for search in ("EMPHYS", "j45"):
            page["#search"].send_keys(search)  # the search before is selected, so this replaces it
            page.shows("1 of 40 diseases")
            page.click("#sources label:not([hidden]) input", "Saved")
            page["#search"].clear()
        page.shows("Your closest: Emphysema; Asthma")
        page.click("#sources label:not([hidden]) input", "Removed from the closest: Asthma")
    assert [(a.expert, a.pairwise, a.closer) for a in read_answers(answers)] == [("Dr A", False, "J43")]
    with opened(expert="Dr A") as page:
        page.shows("Your closest: Emphysema")
        page.click("#finish", "Diseases closest to")
        assert "Emphysema" in page.texts("#nearest .name")[:3]


def test_finishing_leaves_a_way_on_and_a_result_to_reload_and_save(opened, answers):
    with opened(budget=2) as page:
        page.answer(1)
        page.click("#finish", "Diseases closest to")
        page.click("#more", "Question 2 of 2")
        page.press("2", "That was the last question")
        page.click("#finish", "Diseases closest to")
        ranking = page.texts("#nearest .name")
        page.driver.refresh()
        page.shows(ranking[0], "#nearest")
        assert all(title in unquote(page["#save"].get_attribute("href")) for title in ranking)
        page.click("#more", "Question 3 of 12")
        page.press("?", "Question 4 of 12")
        page.click("#finish", "From 3 answers")
        page.click("#close", "The same command opens it again")
        assert len(page.outcome.result(timeout=60).answers) == len(read_answers(answers)) == 3


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_nearest_are_named_in_full_legibly_and_before_their_codes(opened, size):
    with opened(size=size) as page:
        page.answer(1)
        assert page.texts("h1") == [f"Which is closer in its causes to {COPD} J44?"]
        page.check_accessibility()
        page.click("#finish", "Diseases closest to")
        assert max(page.driver.execute_script("return [innerWidth, document.body.scrollWidth]")) == size[0]
        assert min(page.each("main *:not(progress)", "parseFloat(getComputedStyle(e).fontSize)")) >= 14
        assert all(page.each("#nearest li div", "e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight"))
        listed = page.texts("#nearest li > div:first-child")
        page.check_accessibility()
    outcome = page.outcome.result()
    assert listed == [f"{codes_of('icd10')[code].title} {code}" for code in outcome.nearest[:10]]
    assert outcome.report()[0].startswith(f"{COPD} (J44)")
    assert outcome.report()[2].endswith(f"{codes_of('icd10')[outcome.nearest[0]].title} ({outcome.nearest[0]})")


def test_on_a_phone_the_next_question_and_any_error_are_in_view(opened):
    with opened(size=(390, 480)) as page:
        page.answer(0)
        page.driver.execute_script("scrollTo(0, 9999)")
        assert not page.in_view("h1")
        page.click("#unsure", "Question 2 of")
        assert page.in_view("h1, .option")
        page.stop()
        page.outcome.result(timeout=60)
        page.click("#unsure", "The interview has stopped")
        page.driver.execute_script("scrollTo(0, 9999)")
        assert page.in_view("#notice")


def test_no_answer_is_saved_by_accident_and_each_change_is_shown(opened, answers):
    with opened() as page:
        page.answer(0)
        first, second = page.texts(".option .name")
        held = ActionChains(page.driver).send_keys(Keys.DOWN, Keys.DOWN).pause(0.4).send_keys(Keys.TAB)
        for _ in range(4):
            held.key_down(Keys.ENTER).pause(0.3)
        held.key_up(Keys.ENTER).perform()
        page.shows(f"Saved: {first} is closer than {second}.")
        assert [answer.closer == answer.first for answer in read_answers(answers)] == [True]
        page.press("u", f"Undone: {first} is closer than {second}.")
        ActionChains(page.driver, duration=0).double_click(page["#second"]).pause(0.6).perform()
        page.shows(f"Saved: {second} is closer than {first}.")
        assert len(read_answers(answers)) == 1


def test_a_second_person_is_asked_who_they_are_and_told_whose_result_it_is(opened, answers):
    answers.write_text("target,first,second,closer\nJ44,J43,J45,J43\n")
    with opened() as page:
        page.press("u", "Whose interview is this?")
        page.check_accessibility()
        page["#expert"].send_keys("Dr Bu" + Keys.ENTER)
        page.shows("Interview of Dr Bu")
        page.answer(0)
        assert not page["#undo"].is_enabled()
        page.press("1", "Question 2 of")
        page.click("#finish", "From 1 answer by Dr Bu.")
        page.shows("The answers of an unnamed expert are left out here")
    assert "2 answers pooled from an unnamed expert and Dr Bu" in page.outcome.result().report()[0]


def test_no_answers_give_no_ranking_and_an_unknown_name_is_noted(opened, caplog):
    with caplog.at_level(logging.WARNING), opened("J444") as page:
        page.shows(f"The name 'J444' is unknown: it has no embedding and is no listed ICD code. Did you mean {COPD}")
        page.click("#finish", "no answers, so there is no ranking")
        assert not page.texts("#nearest li, #save")
        assert "saved" not in page["main"].text
    assert "'J444' is unknown" in caplog.text


def test_an_old_tab_counts_for_nothing(opened, answers):
    with opened() as page:
        page.answer(0)
        body, kind = b'{"action": "first", "turn": 1}', {"Content-Type": "application/json"}
        urlopen(Request(page.address.replace("/?", "/act?"), body, kind)).close()  # as a second tab would
        page.press("2", "not counted")
        assert len(read_answers(answers)) == 1


def test_names_stay_text_and_nothing_is_fetched_from_elsewhere(opened, diseases):
    with opened("<i>COPD</i>", diseases, description="{{ 7 * 7 }}") as page:
        page.shows("<i>COPD</i> {{ 7 * 7 }}", "h1")
        page.shows("<img src=x onerror=alert(1)>", "#sources")
        assert not page.each("img, i", "1")
        fetched = page.driver.execute_script("return performance.getEntriesByType('resource').map(e => e.name)")
        assert fetched
        assert all(url.startswith(page.address.partition("?")[0]) for url in fetched)
