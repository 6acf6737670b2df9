# A study. Run it with: causalmeta run all
# config/README.md in causalmeta's repository explains every key. Paths are relative to the folder that you run in.
name: study # results go to results/study

# A small simulated biobank stands in until you name your own cohort, like this:
#   cohort:
#     kind: records # or folder, for a ready COHORT
#     folder: data/my_records
#     horizon_years: 5
#     targets: [I21]
cohort:
  kind: biobank
  people: 5000
  sources: [E11, I10, I20, I25, I48, J18] # or auto
  targets: [I21, J44]

# The default learner, the same without embeddings, one that borrows nothing, and age and sex alone.
learners: [causal_laplace, hierarchical, logistic, age_sex]
# If you know which sources are closest to a target, say so:
#   like: {I21: [I20, I25]}
# How many labels each target adapts on: people, cases, or all.
label_budgets: [0, 5 cases, all]
seeds: 1
device: auto # or cpu, or cuda
