# The default: every figure and table of the paper in miniature, on simulated data. It needs no download.
# Another configuration inherits nothing from this file. README.md beside it explains the keys.
cohort:
  kind: biobank
  people: 10000
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic, age_sex]
embeddings: [names, icp, mr, chi2]
target_embeddings: [oracle, simulated] # the paper's upper bounds; `names` needs neither
expert: {tau: 10}
label_budgets: [0, 300, all]
headline_budget: 300
# To be quick. A real study leaves these out, for 16 draws of the labels and a model card for each target.
repeats: 1
predictors: false

paper_experiments:
  seeds: 2
