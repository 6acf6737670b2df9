# The paper at full size: its synthetic experiments, and its biobank study on the simulated biobank.
# The target paper_experiments makes the synthetic part alone.
cohort:
  kind: biobank
  people: 220571
seeds: 10
# The paper's own methods, beside age and sex. config.yaml compares ours with them, and they can be added here.
learners: [causal_vi, hbm, maml, dkt, bnn, age_sex]
embeddings: [icp, mr, chi2]
target_embeddings: [oracle, simulated]
expert: {tau: 10}
predictors: false

paper_experiments:
  seeds: 30
