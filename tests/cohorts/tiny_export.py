"""A UK Biobank export small enough to work out by hand."""

import numpy as np
import xlsxwriter

import causalmeta as cm

BASELINE = {"p31": "0", "p34": "1950", "p52": "7", "p53_i0": "2008-05-01", "p54_i0": "11010", "p191": ""}
SHEETS = {
    "Description": [["An invented workbook"]],
    "read_v2_icd10": [
        ["read_code", "icd10_code", "icd10_code_def"],
        ["G20..", "I10X", 1],
        ["C10..", "E10-E14", 2],
        ["C10F0", "E112D N083A", 7],
        ["Licence text, which is no code"],
    ],
    "read_ctv3_icd10": [
        ["read_code", "icd10_code", "mapping_status", "refine_flag", "add_code_flag", "element_num", "block_num"],
        ["XE0Ub", "I10X", "E", "C", "C", 0, 0],
        ["XE0UB", "I219", "G", "P", "C", 0, 0],
        ["C10..", "E119", "A", "M", "C", 0, 0],
        ["11541", "E119", "D", "C", "C", 0, 0],
    ],
    "icd9_icd10": [
        ["ICD9", "DESCRIPTION_ICD9", "ICD10", "DESCRIPTION_ICD10"],
        ["4109", "", "I219", ""],
        ["0020", "", "A010", ""],
    ],
    "read_v2_drugs_bnf": [["read_code", "bnf_code"], ["a112. ", "01.01.01.00"]],
}


class TinyExport:
    """People are numbered from 1, and written with identifiers from 9000001."""

    def __init__(self, folder):
        self.folder = folder

    def table(self, name, header, *rows, separator="\t"):
        """Each row is its person's number and its other cells, in one text with commas between them."""
        lines = [header.split(",")]
        lines += [[str(9_000_000 + int(person)), *cells] for person, *cells in (row.split(",") for row in rows)]
        (self.folder / name).write_text("".join(separator.join(line) + "\n" for line in lines))
        return self

    def people(self, *people):
        """Each person is the fields in which they differ from `BASELINE`."""
        columns = list(dict.fromkeys([*BASELINE, *(name for person in people for name in person)]))
        rows = [
            [str(9_000_001 + number), *((BASELINE | person).get(name, "") for name in columns)]
            for number, person in enumerate(people)
        ]
        (self.folder / "participant.tsv").write_text(
            "".join("\t".join(row) + "\n" for row in [["eid", *columns], *rows])
        )
        return self

    def hospital(self, *diagnoses):
        """Each is `person,code,date`, and has an episode of its own."""
        parts = [(number, *diagnosis.split(",")) for number, diagnosis in enumerate(diagnoses)]
        self.table("hesin.txt", "eid,ins_index,epistart,admidate", *(f"{who},{n},{day}," for n, who, _, day in parts))
        return self.table(
            "hesin_diag.txt", "eid,ins_index,diag_icd9,diag_icd10", *(f"{who},{n},,{code}" for n, who, code, _ in parts)
        )

    def gp(self, *rows):
        """Each is `person,provider,date,read_2,read_3,value1`."""
        return self.workbook().table("gp_clinical.txt", "eid,data_provider,event_dt,read_2,read_3,value1", *rows)

    def workbook(self):
        with xlsxwriter.Workbook(self.folder / "maps.xlsx") as workbook:
            for name, rows in SHEETS.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return self

    def cohort(self, **settings):
        return cm.cohort("ukbb", folder=self.folder, **{"sources": ["E11", "I10"], "targets": ["I21"]} | settings)


def labels(cohort, task):
    """By person's number; None for those who do not count, and "lost" for those who left without the disease."""
    outcomes = cohort.outcomes_of(task)
    ends = zip(cohort.ids, outcomes.labels, outcomes.lost, strict=True)
    return {int(eid) - 9_000_000: None if np.isnan(y) else "lost" if lost else int(y) for eid, y, lost in ends}


def history(cohort):
    events = cohort.history
    entries = zip(events.person, events.year, events.code, events.count, strict=True)
    return {(int(cohort.ids[row]) - 9_000_000, int(year), events.codes[code]): int(n) for row, year, code, n in entries}
