"""Task embeddings. Each module with a `Settings` class and `embed(cohort, settings, seed)` is one method."""
