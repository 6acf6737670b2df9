"""The verbs, for Python. `import causalmeta as cm` offers them all; the command line calls the same functions."""
