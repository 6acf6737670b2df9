# The paper at full size: its synthetic experiments, and its biobank study on the simulated biobank.
# The target paper_experiments makes the synthetic part alone.
cohort:
  kind: biobank
  people: 220571
seeds: 10
# The study adapts on all of a target's labels, and causal_laplace then ignores an embedding that was made from them.
# So hierarchical stands for it. Add it to see what it makes of mr.
learners: [causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic, age_sex]
embeddings: [icp, mr, chi2, graph]
target_embeddings: [oracle, simulated]
expert: {tau: 10}
predictors: false

paper_experiments:
  seeds: 30
