#!/usr/bin/env bash
# Runs a job of Open MPI on this host alone, over shared memory (vader) or loopback (tcp), for at
# most three minutes: mpirun.sh MPIRUN LIBBROOK_MPI RANKS vader|tcp COMMAND...
set -euo pipefail
mpirun=$1 ranks=$3 transport=$4
export BROOK_MPI_LIBRARY=$2 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
shift 4
unset BROOK_THREADS
# Containers often forbid the single copy between processes.
exec timeout --kill-after=5 180 "$mpirun" -n "$ranks" --host "localhost:$ranks" --oversubscribe \
  --bind-to none --mca plm isolated --mca pml ob1 --mca btl "self,$transport" \
  --mca btl_tcp_if_include 127.0.0.0/8 --mca oob_tcp_if_include 127.0.0.0/8 \
  --mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1 \
  --mca odls_base_sigkill_timeout 0 "$@" </dev/null
