/* Calls that the real NCCL refuses with no GPU. It prints each status and NCCL's reason. */
#include <stdio.h>

/* Not every toolkit has it. */
#if __has_include(<nccl.h>)
#include <nccl.h>

static void print(ncclResult_t status)
{
    printf("%d %s\n", status, ncclGetLastError(NULL));
}

int main(void)
{
    ncclComm_t comm = NULL;
    print(ncclAllReduce(NULL, NULL, 1, ncclFloat, ncclSum, NULL, NULL));
    print(ncclSend(NULL, 1, ncclFloat, 3, NULL, NULL));
    print(ncclBcast(NULL, 1, ncclFloat, 3, NULL, NULL));
    print(ncclCommSplit(NULL, 0, 0, &comm, NULL));
    print(ncclCommDestroy(NULL));
    return 0;
}
#endif
