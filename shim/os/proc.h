/* The helper's readings of /proc and /sys. No forked child inherits their descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As much of the file as fits, as a string. It is empty, and the result false, on a failure. */
bool proc_read(char *content, size_t size, const char *path_format, ...)
    __attribute__((format(printf, 3, 4)));
#define PROC_READ(array, ...) proc_read(array, sizeof(array), __VA_ARGS__)
