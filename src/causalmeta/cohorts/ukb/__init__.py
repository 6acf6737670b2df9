"""Reading a UK Biobank export."""
