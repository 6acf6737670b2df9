# A study. Run it with: causalmeta run all
# The manual's page "The workflow" lists every key. Paths are relative to the folder that you run in.
name: study # results go to results/study

# A small simulated biobank stands in until you name your own cohort, like this:
#   cohort:
#     kind: folder
#     folder: data/my_cohort
cohort:
  kind: biobank
  people: 5000
  sources: [E11, I10, I20, I25, I48, J18]
  targets: [I21, J44]

# The default learner, the same without embeddings, and one that borrows nothing.
learners: [causal_laplace, hierarchical, logistic]
# icp and chi2 need event histories, and mr needs GWAS files.
embeddings: [correlation]
# oracle uses all of a target's training labels; simulated asks a simulated expert; answers reads a real one's files.
target_embeddings: [oracle, simulated]
# How many labelled people each target adapts on.
label_budgets: [0, 100, all]
seeds: 1
device: auto # or cpu, or cuda
