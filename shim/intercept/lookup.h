/* The loader's own answers, without the shim's hooks. */
#pragma once

/* Sanitizers and allocators call dlsym while they start, when next to nothing else works. */
#define BEFORE_LIBC __attribute__((no_sanitize("address", "thread", "undefined")))

typedef void *(*dlsym_function)(void *handle, const char *name);

/* libc's dlsym, or that of another preloaded tool. */
dlsym_function find_dlsym(void);
int next_dlclose(void *handle);
/* Asks libc itself. `version` may be NULL. */
void *lookup_in(void *handle, const char *name, const char *version);
/* What a symbol that the shim exports would mean to `caller` without the shim. */
void *lookup_past_shim(const char *name, const char *version, const void *caller);
