# Ten-year risks of heart failure and stroke in the NAFLD study of Olmsted County, borrowed from its other diagnoses.
# The folder holds the tables nafld1, nafld2 and nafld3 of the R package `survival`, saved as CSV.
cohort:
  kind: records
  folder: resources/nafld
  title: NAFLD
  horizon_years: 10
  targets: [heart failure, stroke]
  index_day_is_history: true
  people: {file: nafld1.csv.gz, end_date: futime, died: status, ignore: case.id}
  events: {file: nafld3.csv.gz, code: event}
  measurements: {file: nafld2.csv.gz, name: test, ignore: [chol, dbp]}

label_budgets: [0, 100, 300, 1000, all]
headline_budget: 300
subgroups: [male, age]
