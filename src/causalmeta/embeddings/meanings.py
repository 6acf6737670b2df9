"""What the names of a cohort mean. A meaning is text: codes such as "ICD10:I20+ICD10:I25", or words to encode."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from causalmeta.core import icd
from causalmeta.core.cohort import Cohort, Task, is_categorical
from causalmeta.core.names import fold
from causalmeta.embeddings.common_names import SPELLINGS, common_codes, risk_factor
from causalmeta.learners.history_features import commonest_codes
from causalmeta.learners.predictor_features import Category

PLACEHOLDER = re.compile(
    "(task|source|src|target|tgt|label|outcome|disease|disorder|diagnosis|endpoint|condition|case|event|code|class|"
    "group|cohort|column|col|var|variable|feature|shift|train|test|new|rare|other|unknown|unnamed|none|the|icd)s?"
)
"""Words that name no disease."""
STEM = 5


def vocabulary_of(cohort: Cohort) -> str:
    """The targets have no say, so that a new one changes nothing."""
    sources = [task for task in cohort.tasks if task.role == "source"]
    names = [*cohort.history.codes, *(name for task in sources for name in (task.name, *task.codes))]
    descriptions = {**cohort.descriptions, **{task.name: task.description for task in sources if task.description}}
    return cohort.vocabulary or icd.guess_vocabulary(dict.fromkeys(names), descriptions)


def task_meaning(task: Task, vocabulary: str) -> str:
    """From its codes, else its description, else its name; "" if none says anything."""
    listed = [code for entry in task.codes for code in icd.find_codes(entry, vocabulary)]
    named = icd.find_codes(task.name, vocabulary)
    if named and {code.category for code in listed} <= {code.category for code in named}:
        return _of_codes(named)
    return _of_codes(listed) or _of_text(task.description, vocabulary) or _of_text(task.name, vocabulary)


def axis_meanings(cohort: Cohort, vocabulary: str, most_codes: int | None = None) -> dict[str, str]:
    """Of the sources, the commonest history codes and the predictors, wherever they have one."""
    meanings = {name: task_meaning(cohort.task(name), vocabulary) for name in cohort.sources}
    recorded = {fold(code): task for task in reversed(cohort.tasks) for code in (task.name, *task.codes)}
    codes, features = commonest_codes(cohort, most_codes), _features(cohort)
    for code in codes:
        meaning = _of_codes(icd.find_codes(code, vocabulary)) or _of_text(cohort.descriptions.get(code, ""), vocabulary)
        task = recorded.get(fold(code))
        meanings.setdefault(code, meaning or (task_meaning(task, vocabulary) if task else ""))
    # Bare labels are often abbreviations, and are not worth a download by themselves.
    if needs_encoder(meanings[name] for name in cohort.sources):
        bare = [code for code in codes if not meanings[code] and not re.search(r"\d", code)]
        meanings |= {code: _of_text(code, vocabulary) for code in bare}
        features = {name: risk_factor(name) or _medical(_words(text)) for name, text in features.items()}
    else:
        features = {name: risk_factor(name) or risk_factor(text) or "" for name, text in features.items()}
    distinct = {fold(name): (name, meaning) for name, meaning in reversed([*meanings.items(), *features.items()])}
    return {name: meaning for name, meaning in reversed(distinct.values()) if meaning}


def codes_in(meaning: str) -> tuple[icd.Code, ...]:
    return icd.find_codes(meaning, "none")


def needs_encoder(meanings: Iterable[str]) -> bool:
    return any(meaning and meaning not in SPELLINGS and not codes_in(meaning) for meaning in meanings)


def _of_codes(codes: Sequence[icd.Code]) -> str:
    """A code covers its subdivisions."""
    listed = set(map(str, codes))
    return "+".join(sorted(code for code in listed if not any(code[:end] in listed for end in range(len(code)))))


def _of_text(text: str, vocabulary: str) -> str:
    words = _words(text)
    codes = icd.find_codes(text, vocabulary) or common_codes(words, vocabulary)
    return _of_codes(codes or _by_title("icd9" if vocabulary == "icd9" else "icd10").get(words, ())) or _medical(words)


def _words(text: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", text))


def _medical(words: str) -> str:
    """The words if any begins as one in an ICD title does, and otherwise "". The encoder places even nonsense."""
    stems = {word[:STEM] for word in re.findall("[a-z]{3,}", words) if not PLACEHOLDER.fullmatch(word)}
    return words if stems and stems & _title_stems() else ""


@cache
def _title_stems() -> set[str]:
    titles = " ".join(code.title for vocabulary in icd.SPELLINGS for code in icd.codes_of(vocabulary).values())
    return {word[:STEM] for word in set(re.findall("[a-z]{3,}", titles.lower()))}


@cache
def _by_title(vocabulary: str) -> Mapping[str, Sequence[icd.Code]]:
    return {fold(code.title): [code] for code in icd.codes_of(vocabulary).values() if code.code == code.category}


def _features(cohort: Cohort) -> dict[str, str]:
    """Each predictor's features as the learners name them, with the words that describe them."""
    features: dict[str, str] = {}
    for name, values in cohort.predictors.items():
        if is_categorical(values):
            levels = [feature for feature in Category.fit(name, values).features if "=" in feature]
            features |= {feature: feature.replace("=", " ") for feature in levels}
        else:
            features[name] = cohort.descriptions.get(name) or name
    return features
