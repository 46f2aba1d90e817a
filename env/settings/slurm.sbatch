#!/bin/bash
#SBATCH --job-name=warplint
# sbatch --nodes 2 --ntasks-per-node 8 --gpus-per-node 8 slurm.sbatch PROGRAM [ARGUMENT...]
# warplint is on PATH, at the same place on every node, and this folder is shared.

# srun hands LD_PRELOAD and WARPLINT_DIR to every task.
exec warplint run --dir "warplint-reports/$SLURM_JOB_ID" -- srun --export=ALL "$@"
