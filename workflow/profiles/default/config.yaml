# Snakemake applies this to every run. Resources are on the rules, not here, since
# `default-resources` in this file would erase a site's account and partition.
rerun-incomplete: true
# The default scheduler starts a solver each time that a job ends.
scheduler: greedy
