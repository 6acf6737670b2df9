# The paper's study on your own UK Biobank export. docs/ukbb.md says what to export.
#   ./run snakemake all --cores 2 --configfile config/ukbb.yaml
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
  chi2:
  icp:
    engine: r
  mr:
    engine: r
    panel: resources/ld/EUR
    gwas:
      default: resources/gwas/{disease}.gwas.imputed_v3.both_sexes.tsv.bgz
target_embeddings: [oracle, simulated]
