#!/usr/bin/env bash
# Runs a study on a throw-away, one-node SLURM on loopback that enforces memory. One job needs more
# than it declares, is killed, and must be retried. The scores must equal a local run's.
# Needs root, Debian's slurmctld, slurmd, slurm-client and munge, and spikebench.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'kill $(jobs -p) 2> /dev/null || true; wait; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mkdir state spool cluster local

mungekey --create --keyfile munge.key
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2> munge.log &

node=$(hostname -s)
export SLURM_CONF=$work/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=check
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill,UsePss
JobAcctGatherFrequency=task=1
MinJobAge=3600
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=usual Nodes=ALL Default=YES
PartitionName=ours Nodes=ALL
END

# The executor drops SLURM_CONF from a job's environment, so each client gets it from a wrapper.
mkdir bin
for client in sacct sbatch scancel scontrol sinfo squeue srun; do
    printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $client)" > "bin/$client"
done
chmod +x bin/*
PATH=$work/bin:$PATH

sleep 1
slurmctld -D 2> slurmctld.log &
slurmd -D 2> slurmd.log &
timeout 60 sh -c 'until sinfo -h -o %t | grep -q idle; do sleep 1; done' || { cat ./*.log; exit 1; }

cat > greedy.py << END
import time
import numpy as np

def factors(data, design):
    held = np.ones(450 * 2**20, np.uint8)
    time.sleep(4)
    return data.counts.sum(axis=0) * held[0]
END
cat > study.yaml << END
reference: {transcripts: 600}
studies: {up: {engine: counts, replicates: 3, changed_fraction: 0.15}}
custom: {normalizations: {greedy: {function: "$work/greedy.py:factors"}}}
methods: [voom+anchored, voom+greedy]
END
run() { spikebench run "$1/scores.tsv" --configfile study.yaml --config results="$1" "${@:2}"; }

# There is no accounting database here, so the state of jobs comes from squeue.
run cluster --profile "$root/workflow/profiles/slurm" \
    --default-resources slurm_partition=ours --slurm-no-account --slurm-status-command squeue \
    --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3
echo "Jobs by partition, state and memory:"
squeue --noheader --states all --sort i --format '%P %T %m' | tee jobs
[[ $(cut -d ' ' -f 1 jobs | sort -u) == ours ]]
grep -rih -m 1 'exceeded memory limit' .snakemake/slurm_logs
grep -qv COMPLETED jobs

run local --cores 2
cmp cluster/scores.tsv local/scores.tsv
echo "The scores are the same."
