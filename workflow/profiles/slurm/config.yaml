# Each rule declares its own threads, memory and run time, which grow on a retry.
# Your site's account and partition go here, or in a profile or argument of your own:
# default-resources: {slurm_account: my_lab, slurm_partition: short}
executor: slurm
jobs: 100
retries: 2
keep-going: true
latency-wait: 60
# Snakemake polls its queue once per timespan for each job that has finished, so 1s is too short.
max-jobs-per-timespan: 1000/10s
