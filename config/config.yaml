# The default: every figure and table of the paper in miniature, on simulated data. It needs no download.
# Another configuration inherits nothing from this file. docs/workflow.md lists the keys.
cohort:
  kind: biobank
  people: 10000
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic]
embeddings: [icp, mr, chi2, graph]
target_embeddings: [oracle, simulated]
expert: {tau: 10}
label_budgets: [0, 100, 1000, all]
headline_budget: 1000

paper_experiments:
  seeds: 2
