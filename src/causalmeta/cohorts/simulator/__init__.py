"""A simulated biobank: its world, its people, their records, and the files of an export."""
