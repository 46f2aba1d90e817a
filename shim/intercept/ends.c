/*
 * _exit and exec end a program without its exit handlers, and are normal ends all the same: a
 * forked worker of Python's leaves by _exit. Both may be called in a signal handler, or in the
 * child of a vfork, so nothing here takes a lock or allocates once the library has been loaded.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/os/compiler.h"
#include "shim/os/objects.h"
#include "shim/output/helper.h"
#include "shim/process/lifecycle.h"

#define ENDS(END) \
    END(_exit)    \
    END(quick_exit) END(execve) END(execv) END(execvpe) END(execvp) END(fexecve) END(execveat)

enum end {
#define END_ID(name) END_##name,
    ENDS(END_ID)
#undef END_ID
    END_COUNT
};

// NOLINTNEXTLINE(readability-redundant-declaration): the headers of glibc 2.33 and older lack it
int execveat(int folder, const char *path, char *const arguments[], char *const variables[],
             int flags);

static void *next_of(enum end end)
{
#define END_NAME(name) #name,
    static const char *const names[END_COUNT] = {ENDS(END_NAME)};
#undef END_NAME
    static void *_Atomic known[END_COUNT];
    void *next = known[end];
    if (!next && definitions_after_shim(names[end], NULL, &next, 1))
        known[end] = next;
    return next;
}

#define NEXT(name) ((__typeof__(&(name)))next_of(END_##name))

__attribute__((constructor)) static void find_next_definitions(void)
{
    KEEP_ERRNO;
    for (enum end end = 0; end < END_COUNT; end++)
        next_of(end);
}

static void before_end(int status)
{
    if (session_is_this_process())
        helper_end_suddenly(status);
}

EXPORTED void _exit(int status) // NOLINT(*-reserved-identifier,cert-dcl*): it is libc's name
{
    before_end(status);
    if (NEXT(_exit))
        NEXT(_exit)(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status) // NOLINT(*-reserved-identifier,cert-dcl*): it is libc's name
{
    _exit(status);
}

EXPORTED void quick_exit(int status)
{
    before_end(status);
    if (NEXT(quick_exit))
        NEXT(quick_exit)(status);
    _exit(status);
}

/* A search along PATH tries each folder in turn, and only the last try is an end. */
static bool before_exec(const char *path)
{
    KEEP_ERRNO;
    if (!session_is_this_process() || (path && faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0 &&
                                       (errno == ENOENT || errno == ENOTDIR)))
        return false;
    return helper_end_suddenly(EXIT_SUCCESS);
}

static int after_failed_exec(bool has_ended, int result)
{
    KEEP_ERRNO;
    if (has_ended)
        helper_resume();
    return result;
}

#define EXEC(name, path, ...)           \
    bool has_ended = before_exec(path); \
    return after_failed_exec(has_ended, NEXT(name) ? NEXT(name)(__VA_ARGS__) : (errno = ENOSYS, -1))

EXPORTED int execve(const char *path, char *const arguments[], char *const variables[])
{
    EXEC(execve, path, path, arguments, variables);
}

EXPORTED int execvpe(const char *name, char *const arguments[], char *const variables[])
{
    EXEC(execvpe, NULL, name, arguments, variables);
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const variables[])
{
    EXEC(fexecve, NULL, descriptor, arguments, variables);
}

EXPORTED int execveat(int folder, const char *path, char *const arguments[],
                      char *const variables[], int flags)
{
    bool has_ended = before_exec(NULL);
    return after_failed_exec(
        has_ended, NEXT(execveat)
                       ? NEXT(execveat)(folder, path, arguments, variables, flags)
                       : (int)syscall(SYS_execveat, folder, path, arguments, variables, flags));
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    EXEC(execv, path, path, arguments);
}

EXPORTED int execvp(const char *name, char *const arguments[])
{
    EXEC(execvp, NULL, name, arguments);
}

/* A list of arguments cannot be passed on as it is. */
static int exec_list(__typeof__(&execve) exec, const char *path, const char *first, va_list rest,
                     bool has_variables)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 2;
    while (va_arg(counted, char *))
        count++;
    va_end(counted);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_variables ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(name, exec, has_variables)                            \
    EXPORTED int name(const char *path, const char *first, ...)         \
    {                                                                   \
        va_list rest;                                                   \
        va_start(rest, first);                                          \
        int result = exec_list(exec, path, first, rest, has_variables); \
        va_end(rest);                                                   \
        return result;                                                  \
    }

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)
