import pytest

from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import read_answers
from causalmeta.expert.interview import Interview, Subject
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space
from causalmeta.expert.titles import Disease
from causalmeta.expert.web import create_app
from causalmeta.io.embedding_files import read_embeddings


@pytest.fixture
def client(diseases, tmp_path):
    chooser = Chooser(Space.of(read_embeddings(diseases), "COPD"), "variance", 0)
    interview = Interview(chooser, ExpertSettings(budget=2), AnswerFile(tmp_path / "answers.csv"), "")
    return create_app(interview, Subject(Disease("COPD")), "secret", on_close=lambda: None).test_client()


def act(client, action, turn, token="secret", text="", **options):
    return client.post(f"/act?token={token}", json={"action": action, "turn": turn, "text": text}, **options)


def test_only_the_page_with_the_token_gets_in(client, tmp_path):
    assert [client.get(path).status_code for path in ("/", "/state", "/state?token=sécret")] == [403] * 3
    assert act(client, "first", 0, token="").status_code == 403
    assert act(client, "first", 0, headers={"Origin": "http://localhost:9"}).status_code == 403
    assert act(client, "first", 0, headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert not (tmp_path / "answers.csv").exists()
    assert act(client, "ask", 0, headers={"Origin": "http://localhost"}).status_code == 200


def test_a_repeat_does_nothing_and_the_result_comes_only_on_finishing(client, tmp_path):
    steps = [("ask", 0), ("first", 1), ("first", 1), ("unsure", 2), ("first", 3), ("finish", 3), ("undo", 4)]
    replies = [act(client, *step) for step in steps]
    assert [reply.status_code for reply in replies] == [200, 200, 409, 200, 409, 200, 409]
    assert [bool(reply.json["result"]) for reply in replies] == [False] * 5 + [True] * 2
    assert len(read_answers(tmp_path / "answers.csv")) == 2


def test_naming_twice_counts_once_and_takes_only_sources(client, tmp_path):
    assert [act(client, "name", 0, text=name).status_code for name in ("NA", "NA", "gout")] == [200, 200, 500]
    assert [answer.closer for answer in read_answers(tmp_path / "answers.csv")] == ["NA"]


def test_without_a_preference_nothing_is_ranked(client):
    act(client, "ask", 0)
    act(client, "unsure", 1)
    result = act(client, "finish", 2).json["result"]
    assert (result["ranking"], "no preference" in result["basis"]) == ([], True)


def test_an_answer_that_cannot_be_saved_is_asked_again(client, tmp_path):
    before = act(client, "ask", 0).json
    (tmp_path / "answers.csv").mkdir()
    reply = act(client, "first", 1).json
    assert "not saved" in reply.pop("error")
    assert reply == before
