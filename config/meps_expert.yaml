# As meps.yaml, with the model-labelled answers that the repository holds in place of a clinician's: one
# interview for each of 66 diseases, none of which set the method's constants. `claims` counts those alone; in other
# outputs the remaining diseases keep their names, which dilutes the gain.
cohort:
  kind: meps
  folder: resources/meps
folds: 4

learners: [causal_laplace, hierarchical, logistic, conditions]
answers: benchmarks/meps_model_labelled_answers.csv

label_budgets: [0, 5 cases, 20 cases, 80 cases, all]
headline_budget: 0
repeats: 5
