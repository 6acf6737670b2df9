"""What a job asks of a cluster."""

TRAINING_MB = 4000
"""PyTorch needs under half of this on a CPU; the rest is room for CUDA's libraries."""


def input_mb(input):
    # Snakemake's own size leaves out what lies inside a folder.
    inside = sum(file.stat().st_size for path in input if Path(path).is_dir() for file in Path(path).iterdir())
    return input.size_mb + inside / 2**20


def memory(times, least=1000):
    """Megabytes: `least` for the libraries, then in proportion to the input; and more on a retry."""
    return lambda wildcards, input, attempt: attempt * int(least + times * input_mb(input))


def minutes(least, per_mb=0):
    return lambda wildcards, input, attempt: attempt * int(least + per_mb * input_mb(input))
