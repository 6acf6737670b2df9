import pytest

from causalmeta.core.icd import codes_of, find_code, find_codes, guess_vocabulary, title_of


@pytest.mark.parametrize(
    ("code", "vocabulary", "title"),
    [
        ("J45", "", "Asthma"),
        (" m35.3 ", "icd10", "Polymyalgia rheumatica"),
        ("I10X", "", "Essential (primary) hypertension"),
        ("S72.001A", "", "Fracture of neck of femur"),
        ("E08", "", "Diabetes mellitus due to underlying condition"),
        ("I20 – I25", "", "Ischaemic heart diseases"),
        ("493", "", "Asthma"),
        ("1", "icd9", "Cholera"),
        ("V22", "icd9", "Normal pregnancy"),
        ("DIAGNOSIS//ICD//9//V22", "icd10", "Normal pregnancy"),
        ("ICD10CM/J45", "", "Asthma"),
        ("493", "icd10", ""),
        ("J45", "none", ""),
        ("1", "", ""),
        ("task_7", "", ""),
        ("A10", "", ""),
        ("J45_drug", "", ""),
    ],
)
def test_titles(code, vocabulary, title):
    assert title_of(code, vocabulary) == title


@pytest.mark.parametrize("vocabulary", ["icd10", "icd9"])
def test_every_code_is_found_by_its_own_spelling_and_lies_under_a_category(vocabulary):
    codes = codes_of(vocabulary)
    for code in codes.values():
        assert find_code(str(code)) == code
        assert (code.block, code.chapter) == (codes[code.category].block, codes[code.category].chapter)


def test_lists_and_ranges():
    assert [code.code for code in find_codes("I20-I22, I50.0+I21")] == ["I20", "I21", "I22", "I500"]
    assert [code.code for code in find_codes("410-412")] == ["410", "411", "412"]
    assert find_codes("I20, angina") == find_codes("I25-I20") == find_codes("I20-410") == ()


def test_the_vocabulary_is_that_of_most_codes():
    assert guess_vocabulary(["250", "401", "V22", "V58"], {}) == "icd9"
    assert guess_vocabulary(["E11", "V22", "BNF:0201"], {}) == "icd10"
    assert guess_vocabulary(["task_1", "asthma"], {}) == ""


def test_local_codes_are_not_taken_for_icd_when_their_descriptions_say_otherwise():
    local = {"101": "Asthma", "102": "Gout attack", "103": "Heart failure"}
    assert guess_vocabulary(local, local) == "none"
    assert guess_vocabulary(["493", "274", "428"], {"493": "asthma", "274": "gout", "428": "CHF"}) == "icd9"
