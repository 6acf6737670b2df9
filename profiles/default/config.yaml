# Snakemake applies this to every run, after any --profile.
rerun-incomplete: true # so that the same command resumes an interrupted run
rerun-triggers: [mtime, params, input, software-env] # `params` covers code; `code` would go by the scripts' dates
scheduler: greedy # the default one needs a solver that does not run on Apple Silicon
report-stylesheet: ../../workflow/report/report.css
