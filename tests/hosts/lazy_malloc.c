/* An allocator that finds the real one at its first call, and cannot be entered again meanwhile. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

void *malloc(size_t size)
{
    static void *(*real)(size_t);
    static volatile bool looking;
    if (!real) {
        if (looking)
            abort();
        looking = true;
        real = dlsym(RTLD_NEXT, "malloc");
    }
    return real(size);
}

/* In one order of preloading, this comes before the shim's constructor. */
__attribute__((constructor)) static void allocate_early(void)
{
    free(malloc(1));
}
