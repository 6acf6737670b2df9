import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

import causalmeta as cm
from causalmeta.cohorts.synthetic import Settings, draw_world
from causalmeta.data.embedding_files import read_embeddings, write_embeddings
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import read_answers
from causalmeta.expert.interview import Interview
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space
from causalmeta.expert.web import create_app

expect.set_options(timeout=30_000)


@pytest.fixture
def client(diseases, tmp_path):
    chooser = Chooser(Space.of(read_embeddings(diseases), "COPD"), "variance", 0)
    interview = Interview(chooser, ExpertSettings(budget=2), AnswerFile(tmp_path / "answers.csv"), "")
    return create_app(interview, "", "secret", on_finish=lambda: None).test_client()


def act(client, action, turn, token="secret", **options):
    return client.post(f"/act?token={token}", json={"action": action, "turn": turn}, **options)


def test_only_the_page_with_the_token_gets_in(client, tmp_path):
    assert [client.get(path).status_code for path in ("/", "/state", "/state?token=sécret")] == [403] * 3
    assert act(client, "first", 0, token="").status_code == 403
    assert act(client, "first", 0, headers={"Origin": "http://localhost:9"}).status_code == 403
    assert act(client, "first", 0, headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert not (tmp_path / "answers.csv").exists()
    assert act(client, "first", 0, headers={"Origin": "http://localhost"}).status_code == 200


def test_a_repeat_does_nothing_and_the_map_comes_only_after_the_last_change(client, tmp_path):
    steps = [("first", 0), ("first", 0), ("unsure", 1), ("first", 2), ("finish", 2), ("undo", 3)]
    replies = [act(client, *step) for step in steps]
    assert [reply.status_code for reply in replies] == [200, 409, 200, 409, 200, 409]
    assert [bool(reply.json["map"]) for reply in replies] == [False] * 4 + [True] * 2
    assert len(read_answers(tmp_path / "answers.csv")) == 2


def test_a_map_that_no_answer_has_moved_says_so(client):
    act(client, "unsure", 0)
    assert "no preference" in act(client, "finish", 1).json["advice"]


def test_an_answer_that_cannot_be_saved_is_asked_again(client, tmp_path):
    before = client.get("/state?token=secret").json
    (tmp_path / "answers.csv").mkdir()
    reply = act(client, "first", 0).json
    assert "not saved" in reply.pop("error")
    assert reply == before


@contextmanager
def serving(folder, *arguments):
    command = [
        Path(sys.executable).with_name("causalmeta"),
        "elicit",
        "z.csv",
        "--web",
        "-o",
        "answers.csv",
        *arguments,
    ]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(line.split()[-1] for line in server.stderr if line.startswith("Open http://127.0.0.1:"))
        finally:
            server.kill()


def shown(page, number):
    expect(page.locator("#count")).to_contain_text(f"Question {number} of")
    return page.locator(".option .name").all_inner_texts()


def test_answer_undo_crash_resume_and_adapt(browser, tmp_path):
    world = draw_world(Settings(source_tasks=8, people_per_task=100), seed=500)
    write_embeddings(world.embeddings, tmp_path / "z.csv")
    page, options = browser.new_page(), ("--target", "task_11", "--budget", "4")
    with serving(tmp_path, *options) as (server, address):
        assert page.request.get(address.partition("?")[0]).status == 403
        assert page.request.get(address, headers={"Origin": "http://127.0.0.1:9"}).status == 403
        page.goto(address)
        first = shown(page, 1)
        page.dblclick("#first", delay=30)
        second = shown(page, 2)
        page.keyboard.press("ArrowLeft")
        shown(page, 3)
        page.keyboard.press("u")
        assert shown(page, 2) == second
        page.keyboard.press("2")
        third = shown(page, 3)
        server.kill()
        server.wait()
        page.keyboard.press("1")
        expect(page.locator("#notice")).to_contain_text("has stopped")
    with serving(tmp_path, *options) as (server, address):
        other_tab = browser.new_page()
        for tab in (page, other_tab):
            tab.goto(address)
            assert shown(tab, 3) == third
        page.keyboard.press("?")
        fourth = shown(page, 4)
        other_tab.click("#first")
        expect(other_tab.locator("#notice")).to_contain_text("not counted")
        other_tab.click("#second")
        other_tab.get_by_text("Finish and show the map").click()
        expect(other_tab.locator("#map circle")).to_have_count(9)
        assert server.wait(60) == 0
    answers = tmp_path / "answers.csv"
    assert [answer.closer for answer in read_answers(answers)] == [first[0], second[1], None, fourth[1]]
    model = cm.fit(world.cohort, tmp_path / "z.csv")
    assert model.adapt(world.cohort, "task_11", answers=answers).predict(world.cohort)["risk"].std() > 0.1


def test_names_stay_text_and_nothing_is_fetched_from_elsewhere(browser, diseases):
    page, requested = browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    with serving(diseases.parent, "--target", "<i>COPD</i>", "--description", "{{ 7 * 7 }}") as (_, address):
        page.goto(address)
        expect(page.locator("#asking")).to_contain_text("<i>COPD</i>? {{ 7 * 7 }}")
        page.click("#finish")
        expect(page.locator("#map")).to_contain_text("<img src=x onerror=alert(1)>")
        assert page.locator("img, i").count() == 0
    assert all(url.startswith(address.partition("?")[0]) for url in requested)
