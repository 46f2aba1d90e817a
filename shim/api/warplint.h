/*
 * Regions and reports for a C or C++ program that may run under warplint. There is no warplint
 * library to link: these look for the preloaded one, and without it a region does nothing. With a
 * glibc older than 2.34, link with -ldl, as nvcc does by itself.
 */
#ifndef WARPLINT_H
#define WARPLINT_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not for programs. `known` holds the address after the first look, or its own if there is none. */
static inline int warplint_find_(const char *name, void **known, void *function)
{
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!found) {
        /* RTLD_DEFAULT, which has a name only with _GNU_SOURCE. */
        found = dlsym(NULL, name);
        if (!found) {
            (void)dlerror();
            found = (void *)known;
        }
        __atomic_store_n(known, found, __ATOMIC_RELAXED);
    }
    memcpy(function, (void *)&found, sizeof(found));
    return found != (void *)known;
}

/* Names the time up to the matching end on this thread. Regions nest. The name is copied. */
static inline void warplint_region_begin(const char *name)
{
    static void *known;
    void (*begin)(const char *);
    if (warplint_find_("warplint_push", &known, (void *)&begin))
        begin(name);
}

static inline void warplint_region_end(void)
{
    static void *known;
    void (*end)(void);
    if (warplint_find_("warplint_pop", &known, (void *)&end))
        end();
}

/*
 * Writes the findings so far, judged as if the program ended now. Returns 0; or -1 if warplint is
 * not watching, and then it writes why and what to do. Not for a signal handler.
 */
static inline int warplint_report(FILE *out)
{
    static void *known;
    int (*ask)(int, char **);
    char *text = NULL;
    int status = -1;
    if (warplint_find_("warplint_ask", &known, (void *)&ask)) {
        status = ask(0, &text);
        (void)fputs(text ? text : "warplint: there is no memory for a report\n", out);
        free(text);
    } else {
        (void)fputs("warplint: not loaded, so nothing was checked; start the program with "
                    "`warplint run -- PROGRAM`\n",
                    out);
    }
    return status < 0 ? -1 : 0;
}

#ifdef __cplusplus
namespace warplint
{

/* A region that lasts to the end of its scope: warplint::region eval("eval"); */
class region
{
  public:
    explicit region(const char *name)
    {
        warplint_region_begin(name);
    }
    ~region()
    {
        warplint_region_end();
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;
};

} // namespace warplint
#endif

#endif
