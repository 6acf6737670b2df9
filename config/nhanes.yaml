# Ten-year onset of four diseases in the US survey NHANES, borrowed from ten others.
# Files that are not in the folder are downloaded from CDC.
cohort:
  kind: nhanes
  folder: resources/nhanes
  targets: [heart_attack, stroke, emphysema, asthma]

learners: [causal_laplace, hierarchical, logistic, boosting, causal_vi, hbm, bnn, maml, dkt]
embeddings: [correlation, icp, chi2]
target_embeddings: [oracle, simulated]
expert: {tau: 10}

label_budgets: [0, 10, 25, 50, 100, 300, 1000, all]
repeats: 3
