"""Sources of cohorts. Each module with a `Settings` class and `build(settings, seed)` is one source."""
