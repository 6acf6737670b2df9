# Each of NHANES's 14 diseases in turn as the target, borrowed from the other 13.
cohort:
  kind: nhanes
  folder: resources/nhanes
leave_one_out: true

learners: [causal_laplace, hierarchical, logistic, age_sex, boosting, causal_vi, hbm, bnn, maml, dkt]
embeddings: [names, correlation]

label_budgets: [0, 100, 300, 1000, all]
headline_budget: 300
