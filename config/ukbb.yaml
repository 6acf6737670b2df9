# The paper's study on your own UK Biobank export. docs/ukbb.md says what to export, and docs/embeddings.md which
# GWAS files and LD panel to fetch. Without `engine: r`, ICP and MR run in Python and need no conda.
cohort:
  kind: ukbb
  folder: resources/ukbb
  index_date: 2011-01-01
  horizon_years: 6
  sources: [E11, I10, I20, I25, I48, I63, J18, J40, J43]
  targets: [I21, G45, J44, J45]
  require_gp: true # the paper keeps the people who have primary care records
seeds: 10
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic]
embeddings:
  icp:
    engine: r
  mr:
    engine: r
    panel: resources/ld/EUR
    gwas:
      default: resources/gwas/{disease}.gwas.imputed_v3.both_sexes.tsv.bgz
  chi2:
  graph:
target_embeddings: [oracle, simulated]
expert: {tau: 10}
