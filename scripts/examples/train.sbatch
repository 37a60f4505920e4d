#!/usr/bin/env bash
# Slurm warns the run two minutes before its time is up. It saves, and the job puts itself back in the queue.
#   sbatch [--nodes=N] train.sbatch CONFIG [KEY=VALUE ...]
# Each task is one rank, with one GPU. All nodes must see the folder that the job is submitted from.
#SBATCH --ntasks-per-node=2
#SBATCH --gpus-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# The tasks find each other through PMIx. srun does not always inherit --cpus-per-task.
# When a task fails, gnntrain ends the others. If srun did, they might exit with 75, and the job would never end.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=0 --wait=0 \
  gnntrain "$@" --resume "output.dir=runs/$SLURM_JOB_ID"
status=$?

# One member of a job array has the id of the whole array, and would put them all back.
job=${SLURM_ARRAY_TASK_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
if ((status == 75)); then scontrol requeue "${job:-$SLURM_JOB_ID}"; fi
exit "$status"
