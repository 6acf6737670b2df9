# The paper's study on your own UK Biobank export. docs/ukbb.md says what to export, and docs/gwas.md which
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
learners: [causal_laplace, causal_vi, hierarchical, hbm, maml, dkt, bnn, logistic, age_sex]
embeddings:
  names:
  icp:
    engine: r
  mr:
    engine: r
    panel: resources/ld/EUR
    gwas: # FinnGen's nearest endpoints. GWAS of UK Biobank itself saw the test people; see ukbb_overlapping_gwas.yaml
      E11: resources/gwas/finngen_R12_T2D.gz
      I10: resources/gwas/finngen_R12_I9_HYPTENS.gz
      I20: resources/gwas/finngen_R12_I9_ANGINA.gz
      I25: resources/gwas/finngen_R12_I9_CORATHER.gz
      I48: resources/gwas/finngen_R12_I9_AF.gz
      I63: resources/gwas/finngen_R12_I9_STR.gz
      J18: resources/gwas/finngen_R12_J10_PNEUMONIA.gz
      J40: resources/gwas/finngen_R12_J10_BRONCHNAS.gz
      J43: resources/gwas/finngen_R12_J10_EMPHYSEMA.gz
      I21: resources/gwas/finngen_R12_I9_MI_STRICT.gz
      G45: resources/gwas/finngen_R12_I9_TIA.gz
      J44: resources/gwas/finngen_R12_J10_COPD.gz
      J45: resources/gwas/finngen_R12_J10_ASTHMA_EXMORE.gz
  chi2:
  graph:
target_embeddings: [own, oracle, simulated] # the last two are the paper's upper bounds
expert: {tau: 10}
