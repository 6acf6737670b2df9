# Each of NHANES's 14 diseases in turn as the target, borrowed from the other 13.
cohort:
  kind: nhanes
  folder: resources/nhanes
leave_one_out: true

learners: [causal_laplace, hierarchical, logistic, boosting, causal_vi, hbm, bnn, maml, dkt]
embeddings: [correlation]
target_embeddings: [oracle, labels]
expert: {tau: 10}

label_budgets: [0, 100, 300, 1000, all]
headline_budget: 300
repeats: 3
