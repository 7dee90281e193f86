# For `--sdm conda`. The versions are those of constraints.txt. salmon, if used, comes from PATH.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - anndata==0.12.19
      - dnaio==1.2.4
      - edgepython==0.5.0
      - formulaic==1.2.2
      - h5py==3.16.0
      - jinja2==3.1.6
      - kb-python==0.30.2
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==2.3.3
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pydeseq2==0.5.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - scipy==1.17.1
      - snakemake==9.27.2
      - tenacity==9.2.1
      - urllib3==2.8.1
      - xopen==2.1.0
