"""`elicit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from causalmeta.data.embedding_files import read_embeddings
from causalmeta.data.embeddings import Embeddings
from causalmeta.data.errors import InputError, listing
from causalmeta.data.files import PathLike
from causalmeta.data.names import fold, position
from causalmeta.data.settings import parse_settings
from causalmeta.data.tables import TableLike
from causalmeta.expert import simulate as simulation
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import SIMULATED_EXPERT, Answer, Answers, is_simulated, once_each, read_answers
from causalmeta.expert.interview import Interview
from causalmeta.expert.outcome import Elicitation, conclude
from causalmeta.expert.place import answers_about
from causalmeta.expert.questionnaire import check_questionnaire, design, write_questionnaire
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.space import Space
from causalmeta.expert.terminal import ask_in_terminal


def elicit(
    embeddings: TableLike,
    target: str,
    output: PathLike | None = None,
    *,
    simulate: TableLike | None = None,
    answers: TableLike | Sequence[TableLike] | None = None,
    questionnaire: PathLike | None = None,
    web: bool = False,
    port: int = 0,
    browser: bool = False,
    expert: str = "",
    description: str = "",
    model: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Elicitation:
    """Place `target` among the sources of `embeddings` from an expert's answers.

    By default a person is interviewed in the terminal, or with `web` on a page, and each answer is added to `output`.
    Instead, `simulate` gives the embeddings in which a simulated expert judges; `answers` gives earlier answers to
    pool; and `questionnaire` names a spreadsheet of questions to write, which follow on from any `answers`.

    `model` (a model or its folder) aims the questions at its predictions. `settings` are those of `ExpertSettings`:
    `budget`, `tau`, `posterior` and `choice`.
    """
    target, expert, simulating = target.strip(), expert.strip(), simulate is not None
    interviewing = not simulating and answers is None and questionnaire is None
    if not target:
        raise InputError("Name the target disease.")
    if is_simulated(expert):
        raise InputError(f"The name '{SIMULATED_EXPERT}' marks simulated answers. Choose another.")
    if web + simulating + (answers is not None or questionnaire is not None) > 1:
        raise InputError("Choose one of the web page, a simulated expert, and answers or a questionnaire.")
    if "tau" in settings and not simulating:
        raise InputError("tau is a simulated expert's reliability. A person's is inferred, so leave it out.")
    if interviewing and output is None:
        raise InputError("An interview needs a file to keep its answers in. Name the output (-o answers.csv).")
    if questionnaire is not None:
        check_questionnaire(Path(questionnaire))
    if model is not None:
        settings["choice"] = settings.get("choice") or "predictions"
    parsed = parse_settings(ExpertSettings, settings, "Settings of elicit")
    z = _as_embeddings(embeddings)
    if target in z:
        description = description or z.select([target]).descriptions[0]
    sources, metric = (z, None) if model is None else _as_seen_by(model, z, target)
    chooser = Chooser(Space.of(sources, target), parsed.criterion, seed, metric)
    if not np.isfinite(chooser.space.scale.spread).any():
        raise InputError("All sources have the same embedding, so no answer can place the target. Use another method.")
    file = None if output is None else AnswerFile(Path(output))

    if simulating:
        (run,) = simulation.simulate(sources, _as_embeddings(simulate), [(target, parsed)], seed, metric)
        given = Answers(tuple(answer.named(expert) for answer in run.answers))
        return _renew(given, expert, file, chooser, parsed) if file else conclude(chooser, given, parsed.posterior)
    if interviewing and file:
        with file.held():
            file.check_kind(simulated=False)
            _hold(Interview(chooser, parsed, file, expert), description, web, port, browser)
            return conclude(chooser, file.read().about(target), parsed.posterior)
    # With a questionnaire, `expert` is who will fill it in, and need not be who gave the answers of several files.
    earlier = Answers() if answers is None else _read(answers, target, expert if questionnaire is None else "")
    earlier = once_each(answer.named(expert) for answer in earlier)
    outcome = _collect(earlier, file, chooser, parsed) if file else conclude(chooser, earlier, parsed.posterior)
    if questionnaire is not None:
        questions = design(chooser, parsed, outcome.answers, expert)
        write_questionnaire(chooser.space, questions, Path(questionnaire), expert, description)
    return outcome


def _as_embeddings(source: TableLike) -> Embeddings:
    return source if isinstance(source, Embeddings) else read_embeddings(source)


def _as_seen_by(model: Any, z: Embeddings, target: str) -> tuple[Embeddings, np.ndarray]:
    """The rows of the model's sources, and its sensitivity on the axes of `z`."""
    from causalmeta.api.learning import Model, load_model

    fitted = (model if isinstance(model, Model) else load_model(model)).fitted
    if not fitted.uses_embeddings:
        raise InputError(f"{fitted.learner} takes no embeddings, so answers cannot change its predictions.")
    if target in fitted.sources:
        raise InputError(f"'{target}' is a source of this model. Refit it as a target.")
    sources = z.select(fitted.sources.tasks)
    fitted.locate(sources, sources.tasks[0])  # refuses embeddings of another kind than the model's
    columns = [position(axis, z.axes, "embedding axis") for axis in fitted.sources.axes]
    metric = np.zeros((len(z.axes),) * 2)
    metric[np.ix_(columns, columns)] = fitted.sensitivity()
    return sources, metric


def _hold(interview: Interview, description: str, web: bool, port: int, browser: bool) -> None:
    if web:
        from causalmeta.expert.web import ask_on_page

        ask_on_page(interview, description, port, browser)
    else:
        ask_in_terminal(interview, description)


def _read(source: TableLike | Sequence[TableLike], target: str, expert: str) -> Answers:
    answers = answers_about(read_answers(source, expert), target)
    if expert and not (answers.by(expert) or answers.by(f"{SIMULATED_EXPERT} {expert}")):
        raise InputError(
            f"These answers already name their experts: {listing(answers.experts)}. To give them to '{expert}', "
            "change or clear the column 'expert'. Otherwise leave out --expert."
        )
    return answers


def _renew(answers: Answers, expert: str, file: AnswerFile, chooser: Chooser, settings: ExpertSettings) -> Elicitation:
    """Write a simulated interview over the same expert's last one about this target, and keep all other rows."""
    target = chooser.space.target

    def outdated(answer: Answer) -> bool:
        return (fold(answer.target), fold(answer.expert)) == (fold(target), fold(f"{SIMULATED_EXPERT} {expert}"))

    with file.held():
        file.check_kind(simulated=True)
        others = [answer for answer in file.read().about(target) if not outdated(answer)]
        outcome = conclude(chooser, Answers((*others, *answers)), settings.posterior)
        file.add(answers, replacing=outdated)
    return outcome


def _collect(answers: Answers, file: AnswerFile, chooser: Chooser, settings: ExpertSettings) -> Elicitation:
    """Add the answers that `file` lacks, and conclude from all that it then holds about the target."""
    if answers.simulated and not all(map(is_simulated, answers.experts)):
        raise InputError(f"{file.path} would hold both real and simulated answers. Keep them in separate files.")
    with file.held():
        file.check_kind(answers.simulated)
        new = file.lacking(answers)
        outcome = conclude(chooser, Answers((*file.read().about(chooser.space.target), *new)), settings.posterior)
        if new:
            file.add(new)
    return outcome
