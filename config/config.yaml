# The default: every figure and table of the paper in miniature, on simulated data. It needs no download.
# Another configuration inherits nothing from this file. README.md beside it explains the keys.
cohort:
  kind: biobank
  people: 10000
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic, age_sex]
embeddings: [names, icp, mr, chi2, graph]
target_embeddings: [oracle, simulated] # the paper's upper bounds; `names` needs neither
expert: {tau: 10}
label_budgets: [0, 100, 1000, all]
headline_budget: 1000
repeats: 3 # a real study needs more; the default is 16

paper_experiments:
  seeds: 2
