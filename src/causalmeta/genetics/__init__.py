"""GWAS files, clumping, harmonising and Mendelian randomisation."""
