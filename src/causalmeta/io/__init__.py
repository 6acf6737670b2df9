"""Readers and writers of tables, cohorts, embeddings and stores."""
