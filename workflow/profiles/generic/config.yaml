# For PBS. For a scheduler that has no executor plugin (docs/clusters.md), change three commands:
# one that takes a job script as its last argument and prints only the job's ID, one that takes
# that ID and prints running, success or failed, and one that cancels jobs.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -N spikebench -j oe -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime=$(({resources.runtime} * 60))
cluster-generic-status-cmd: status.sh
cluster-generic-cancel-cmd: qdel
jobs: 100
retries: 2
keep-going: true
latency-wait: 60
# Snakemake polls its queue once per timespan for each job that has finished, so 1s is too short.
max-jobs-per-timespan: 1000/10s
