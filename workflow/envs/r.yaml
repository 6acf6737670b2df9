# For `engine: r`. It lists all that the scripts import, since Snakemake would otherwise lend them the host's packages.
channels:
  - conda-forge
dependencies:
  - python =3.14
  - r-base =4.5.3
  - r-invariantcausalprediction =0.8
  - r-mboost =2.9_11
  - r-mendelianrandomization =0.10.0
  - rpy2 =3.6.7 # the latest that is built for this Python
  - numpy =2.5.5
  - pip
  - pip:
      - bed-reader==1.3.0
      - charset-normalizer==3.5.3
      - polars==2.2.0
      - pydantic==2.14.4
      - PyYAML==6.0.5
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - xopen==2.1.0
