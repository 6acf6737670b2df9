"""What the Snakefile needs: the configuration, its plan of jobs, and code hashes."""
