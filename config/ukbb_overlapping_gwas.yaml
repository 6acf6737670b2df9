# As ukbb.yaml, with the paper's own GWAS: the Neale Lab's, of UK Biobank itself. They saw the test people's
# diagnoses, so whatever rests on MR is an upper bound, and is marked as one.
cohort:
  kind: ukbb
  folder: resources/ukbb
  index_date: 2011-01-01
  horizon_years: 6
  sources: [E11, I10, I20, I25, I48, I63, J18, J40, J43]
  targets: [I21, G45, J44, J45]
  require_gp: true # the paper keeps the people who have primary care records
seeds: 10
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic, age_sex]
embeddings:
  names:
  icp:
    engine: r
  mr:
    engine: r
    panel: resources/ld/EUR
    overlapping_gwas: true
    gwas:
      default: resources/gwas/{disease}.gwas.imputed_v3.both_sexes.tsv.bgz
  chi2:
  graph:
target_embeddings: [own, oracle, simulated] # the last two are the paper's upper bounds
expert: {tau: 10}
