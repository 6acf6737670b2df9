"""The core types, their readers and writers, and errors."""
