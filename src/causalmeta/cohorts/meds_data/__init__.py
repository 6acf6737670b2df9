"""Reading a dataset in the Medical Event Data Standard."""
