"""The simple rivals that borrowing must beat."""
