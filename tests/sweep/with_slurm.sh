#!/usr/bin/env bash
# Runs a command beside a one-node Slurm of its own, which listens on loopback only and allows arrays of 8 tasks.
set -euo pipefail
PATH=$PATH:/usr/sbin
for tool in munged mungekey slurmctld slurmd sbatch; do
  if ! command -v "$tool" >/dev/null; then
    echo "skipped: needs $tool (Debian's slurmctld, slurmd, slurm-client and munge)"
    exit 77
  fi
done

folder=$(mktemp -d)
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap stop EXIT
chmod 755 "$folder"
mkdir "$folder/state" "$folder/spool"

read -r controller_port node_port < <(/usr/bin/python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(each.getsockname()[1] for each in sockets))')

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
MaxArraySize=8
NodeName=localhost NodeAddr=127.0.0.1 CPUs=6 RealMemory=8000
PartitionName=open Nodes=localhost Default=YES State=UP
PartitionName=closed Nodes=localhost State=DOWN
PartitionName=cpu Nodes=localhost State=DOWN
CONF

# Both daemons bind to whatever the host's name resolves to, so it must be a name for loopback.
if [[ $(getent ahostsv4 "$(hostname)" | head -n 1) != 127.* ]]; then
  if ! unshare --uts true 2>/dev/null; then
    echo "skipped: this host's name is not loopback's, and it cannot be changed for the test"
    exit 77
  fi
  on_loopback=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
else
  on_loopback=()
fi

mungekey --create --keyfile="$folder/munge.key"
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
  --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" &>"$folder/munged.log" &
daemons+=($!)
for _ in {1..100}; do [[ -S $folder/munge.socket ]] || sleep 0.1; done
"${on_loopback[@]}" slurmctld -D -c &>"$folder/slurmctld.log" &
daemons+=($!)
"${on_loopback[@]}" slurmd -D -N localhost &>"$folder/slurmd.log" &
daemons+=($!)

deadline=$((SECONDS + 60))
until [[ $(sinfo --noheader --partition=open --format=%t 2>/dev/null) == idle ]]; do
  if ((SECONDS > deadline)); then
    tail "$folder"/*.log
    exit 1
  fi
  sleep 0.2
done
"$@"
