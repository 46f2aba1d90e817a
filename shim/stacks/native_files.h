/* Descriptors that last for microseconds, and that no forked child inherits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Moves it off the number of a standard stream that the host has closed. Passes a failure on. */
int descriptor_aside(int descriptor);
/* As much of a file of /proc as fits, as a string. */
bool proc_read(const char *path, char *content, size_t size);
