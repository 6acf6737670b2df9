cohort:
  kind: synthetic
seeds: 2
learners: [causal_laplace, hierarchical, logistic]
embeddings: [truth, correlation]
label_budgets: [0, 10, all]
