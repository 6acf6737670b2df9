# snakemake --profile slurm all. docs/cluster.md explains each choice.

# ---- Your cluster ----------------------------------------------------------------------------------------------------
default-resources:
  # slurm_account: my_project
  # slurm_partition: normal # for everything but training; by default, the cluster's own default
  mem_mb: 1000
  runtime: 15
set-resources:
  fit: &training
    gpu: 0 # 1 trains on GPUs. Only the paper's learners and the discovery networks use them
    # slurm_partition: gpu # for training; by default, the one above
  # ---- The rest suits any cluster ------------------------------------------------------------------------------------
  adapt: *training
  assess: *training
  tune_learner: *training
  train_graph_network: *training
  train_effect_network: *training
  train_convergence: *training

executor: slurm
jobs: 50
retries: 2 # each attempt asks for more memory and time
latency-wait: 60
__use_yte__: true
__definitions__: [from causalmeta.pipeline.slurm import status_command]
slurm-status-command: ?status_command() # sacct where accounting answers, else squeue
slurm-init-seconds-before-status-checks: 10

# Jobs of one stage share a submission, of at most two cores and one GPU. `local-cores` are the login node's.
group-components: {records: 16, split: 16, embed: 16, place: 16, fit: 8, adapt: 8, score: 16, graph_examples: 8, effect_examples: 8}
cores: 2
local-cores: 2
resources: {gpu: 1}
set-resource-scopes: {gpu: local}
