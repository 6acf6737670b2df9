# 130 diseases in the US survey MEPS, a quarter of them at a time as the targets, borrowed from all the others.
# Files that are not in the folder are downloaded from AHRQ. `tune` gives every learner the same number of trials.
cohort:
  kind: meps
  folder: resources/meps
folds: 4

learners: [causal_laplace, hierarchical, logistic, conditions, boosting, causal_vi, hbm, maml, dkt, bnn]
# chi2 and icp place a target by no more labels than its budget.
embeddings: [names, chi2, icp]

label_budgets: [0, 5 cases, 20 cases, 80 cases, all]
headline_budget: 5 cases
repeats: 5
