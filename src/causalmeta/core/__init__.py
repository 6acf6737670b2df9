"""The types that every part shares, with their errors, randomness and disclosure control."""
