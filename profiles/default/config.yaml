# Snakemake applies this to every run, after any --profile, so that the same command resumes an interrupted one.
rerun-incomplete: true
# Outputs are written whole or not at all. See `onerror` in workflow/rules/hooks.smk for why they must stay.
keep-incomplete: true
