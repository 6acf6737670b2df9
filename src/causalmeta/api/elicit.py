"""`elicit`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from causalmeta.api.interview_setup import as_embeddings, set_up
from causalmeta.core.errors import InputError, listing
from causalmeta.core.names import fold
from causalmeta.core.paths import PathLike, as_path
from causalmeta.core.settings import parse_settings
from causalmeta.expert import simulate as simulation
from causalmeta.expert.answer_file import AnswerFile
from causalmeta.expert.answers import (
    SIMULATED_EXPERT,
    Answer,
    Answers,
    check_name,
    is_simulated,
    naming,
    once_each,
    read_answers,
)
from causalmeta.expert.interview import Interview, Subject
from causalmeta.expert.outcome import Elicitation, conclude
from causalmeta.expert.place import answers_about
from causalmeta.expert.questionnaire import check_questionnaire, design, write_questionnaire
from causalmeta.expert.questions import Chooser
from causalmeta.expert.settings import ExpertSettings
from causalmeta.expert.terminal import ask_in_terminal, printable
from causalmeta.io.tables import TableLike

log = logging.getLogger(__name__)


def elicit(
    embeddings: Any,
    target: str,
    output: PathLike | None = None,
    *,
    like: Sequence[str] | None = None,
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
    """Place `target` from an expert's answers, among the sources of `embeddings`: z.csv, a model or its folder.

    By default a person is interviewed in the terminal, or with `web` on a page, and each answer is added to `output`.
    Instead, `simulate` gives the embeddings in which a simulated expert judges; `answers` gives earlier answers to
    pool; and `questionnaire` names a spreadsheet of questions to write, which follow on from any `answers`.
    `like` names the closest sources beforehand.

    With a model, which may also be given as `model`, questions aim at its predictions. `settings` are those of
    `ExpertSettings`: `budget`, `tau`, `posterior` and `choice`.
    """
    target, expert, simulating = target.strip(), expert.strip(), simulate is not None
    interviewing = not simulating and answers is None and questionnaire is None
    if not target:
        raise InputError("Name the target disease.")
    check_name(expert)
    if simulating and like is not None:
        raise InputError("A simulated expert answers only pairwise questions. Leave out --like.")
    if web + simulating + (answers is not None or questionnaire is not None) > 1:
        raise InputError("Choose one of the web page, a simulated expert, and answers or a questionnaire.")
    if "tau" in settings and not simulating:
        raise InputError("tau is a simulated expert's reliability. A person's is inferred, so leave it out.")
    if interviewing and output is None:
        raise InputError("An interview needs a file to keep its answers in. Name the output (-o answers.csv).")
    if questionnaire is not None:
        check_questionnaire(as_path(questionnaire))
    parsed = parse_settings(ExpertSettings, settings, "Settings of elicit")
    chooser, subject = set_up(embeddings, model, target, description, parsed, seed)
    if subject.note and not simulating:
        log.warning("%s", printable(subject.note))
    space, file = chooser.space, None if output is None else AnswerFile(as_path(output))
    named = Answers() if like is None else space.spelt(naming(target, like, expert))

    if simulating:
        reference = as_embeddings(simulate)
        settled = parsed.model_copy(update={"choice": chooser.criterion})
        (run,) = simulation.simulate_in({target: space}, reference, [(target, settled)], seed, chooser.metric)
        given = Answers(tuple(answer.named(expert) for answer in run.answers))
        outcome = _renew(given, expert, file, chooser, parsed) if file else conclude(chooser, given, parsed.posterior)
    elif interviewing and file:
        with file.held():
            file.check_kind(simulated=False)
            interview = Interview(chooser, parsed, file, expert)
            for answer in named:
                space.pair(answer)  # refuses an unknown name before any is saved
            for source in named.closest:
                interview.name(source)
            if parsed.budget or not named:
                _hold(interview, subject, web, port, browser)
            outcome = conclude(chooser, file.read().about(target), parsed.posterior)
    else:
        # With a questionnaire, `expert` is who will fill it in, and need not be who gave the answers of several files.
        earlier = Answers() if answers is None else _read(answers, target, expert if questionnaire is None else "")
        earlier = once_each(answer.named(expert) for answer in (*named, *space.spelt(earlier)))
        outcome = _collect(earlier, file, chooser, parsed) if file else conclude(chooser, earlier, parsed.posterior)
        if questionnaire is not None:
            questions = design(chooser, parsed, outcome.answers, expert)
            unsaved = [] if file else named.closest
            write_questionnaire(space, questions, as_path(questionnaire), expert, subject.disease, unsaved)
    return replace(outcome, disease=subject.disease)


def _hold(interview: Interview, subject: Subject, web: bool, port: int, browser: bool) -> None:
    if web:
        from causalmeta.expert.web import ask_on_page

        ask_on_page(interview, subject, port, browser)
    else:
        ask_in_terminal(interview, subject)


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
