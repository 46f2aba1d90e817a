"""Real ranks of mpi4py on the fake driver. Rank 1 computes for 20 ms in each step."""

import framework
from mpi4py import MPI

world = MPI.COMM_WORLD
framework.device = world.rank
for step in range(100):
    if world.rank == 1:
        framework.compute(0.02)
    framework.launch(micros=20000)
    framework.synchronize()
    world.allreduce(step)
