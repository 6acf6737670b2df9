"""The epidemiology of dated records, which UK Biobank, its simulator and MEDS share."""
