/* Real MPI ranks on the fake driver. With an argument, rank 1 computes for 20 ms in each step. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

#include "shim/driver/cuda_api.h"
#include "tests/fake/control.h"

/* From the two ABIs, so that the test needs only MPI's libraries and not its headers. */
#ifdef OPEN_MPI
extern char ompi_mpi_comm_world, ompi_mpi_int, ompi_mpi_op_sum;
typedef void *handle;
#define MPI_COMM_WORLD (&ompi_mpi_comm_world)
#define MPI_INT (&ompi_mpi_int)
#define MPI_SUM (&ompi_mpi_op_sum)
#else
typedef int handle;
#define MPI_COMM_WORLD 0x44000000
#define MPI_INT 0x4c000405
#define MPI_SUM 0x58000003
#endif
int MPI_Init(int *count, char ***words);
int MPI_Finalize(void);
int MPI_Comm_rank(handle comm, int *rank);
int MPI_Allreduce(const void *from, void *to, int count, handle type, handle how, handle comm);
int MPI_Sendrecv(const void *from, int count, handle type, int target, int tag, void *to, int room,
                 handle their_type, int source, int their_tag, handle comm, void *status);

static void compute(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        continue;
}

#ifdef FILTERED
/* As a container has. */
__attribute__((constructor)) static void add_filter(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) != 0)
        exit(1);
}
#endif

int main(int count, char **words)
{
    int rank;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, rank);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, &(struct fake_image){"step", 32, 0, 0, 1024, 20000});
    cuModuleGetFunction(&kernel, module, "step");
    int sum = 0;
    for (int step = 0; step < 40; step++) {
        int theirs;
        int both;
        if (count > 1 && rank == 1)
            compute();
        cuLaunchKernel(kernel, 8448, 1, 1, 256, 1, 1, 0, NULL, NULL, NULL);
        cuCtxSynchronize();
        MPI_Sendrecv(&step, 1, MPI_INT, !rank, 7, &theirs, 1, MPI_INT, !rank, 7, MPI_COMM_WORLD,
                     (long[8]){0});
        MPI_Allreduce(&theirs, &both, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        sum += both;
    }
    printf("sum %d\n", sum);
    return MPI_Finalize();
}
