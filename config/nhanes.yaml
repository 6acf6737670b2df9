# Ten-year onset of four diseases in the US survey NHANES, borrowed from ten others.
# Files that are not in the folder are downloaded from CDC.
cohort:
  kind: nhanes
  folder: resources/nhanes
  targets: [heart_attack, stroke, emphysema, asthma]

learners: [causal_laplace, hierarchical, logistic, age_sex, boosting, causal_vi, hbm, bnn, maml, dkt]
embeddings: [names, correlation]

label_budgets: [0, 25, 100, 300, 1000, all]
