# shellcheck shell=bash
# A private Slurm of one node, with its config, key and state in one folder. It listens on the loopback of a
# host of hosts.sh, so it meets no other Slurm, and stop_hosts ends it.
#
#   start_slurm FOLDER
#   in_slurm sbatch ...

# The node claims the CPUs and GPUs that the manual's script asks for. Slurm binds no task to CPUs here, so only
# gnntrain can keep to its grant. Like many clusters, it ends a step when one task fails.
write_slurm_config() {
  cat >"$SLURM_CONF" <<CONF
ClusterName=private
SlurmctldHost=node(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$1/munge.socket,cred_expire=10
StateSaveLocation=$1/state
SlurmdSpoolDir=$1/spool
SlurmctldPidFile=$1/slurmctld.pid
SlurmdPidFile=$1/slurmd.pid
SlurmctldLogFile=$1/slurmctld.log
SlurmdLogFile=$1/slurmd.log
TmpFS=$1
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
KillOnBadExit=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:2
PartitionName=all Nodes=node Default=YES
CONF
  mknod "$1/gpu0" c 1 3
  mknod "$1/gpu1" c 1 5
  echo "Name=gpu File=$1/gpu[0-1] Flags=no_gpu_env" >"$1/gres.conf"
  # slurmd would otherwise look for the machine's control groups, though nothing here uses them.
  echo CgroupPlugin=cgroup/v1 >"$1/cgroup.conf"
}

in_slurm() { on_host node "$@"; }

# The host `node` must have been added.
start_slurm() {
  local folder
  folder=$(readlink -m "$1")
  mkdir -p "$folder"/{state,spool}
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
  export SLURM_CONF=$folder/slurm.conf
  write_slurm_config "$folder"
  # Slurm resolves no IPv4 address, not even 127.0.0.1, on a host that has none but that. mpirun does not start
  # without a second device. This one leads nowhere.
  in_slurm ip link add spare type veth peer name spare-end
  in_slurm ip address add 192.0.2.3/32 dev spare
  in_slurm ip link set spare up
  in_slurm ip link set spare-end up
  mungekey --create --keyfile="$folder/munge.key"
  in_slurm munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munged.pid" --log-file="$folder/munged.log" --seed-file="$folder/munged.seed"
  in_slurm slurmctld
  in_slurm slurmd
}
