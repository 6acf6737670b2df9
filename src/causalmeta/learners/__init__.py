"""Learners. Each module with a `Settings` class that follows `base.Learner` is one."""
