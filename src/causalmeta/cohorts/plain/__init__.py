"""A records folder: plain dated tables of people, events and measurements."""
