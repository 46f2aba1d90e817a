/* Preloaded, it makes the trouble that TROUBLE names: no-threads or hung-disk. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef LARGE_STORAGE
/* More than a thread's usual stack, out of which it is taken. */
_Thread_local char large_storage[16 << 20];
#endif

static bool is_wanted(const char *trouble)
{
    const char *wanted = getenv("TROUBLE");
    return wanted && strcmp(wanted, trouble) == 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    if (is_wanted("no-threads"))
        return EAGAIN;
    __typeof__(&pthread_create) real = dlsym(RTLD_NEXT, "pthread_create");
    return real(thread, attributes, run, argument);
}

int rename(const char *from, const char *to)
{
    while (is_wanted("hung-disk"))
        pause();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* A process's first report gets its name in this way. */
int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (is_wanted("hung-disk"))
        pause();
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}
