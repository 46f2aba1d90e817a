/* Reading and writing that cannot block for long, and keeps no descriptor that the host could close
 * or reuse.
 */
#pragma once

#include "analysis/core/text.h"

/* Each returns 0 or an errno. */
int file_write_lines(int descriptor, const struct text *lines, int patience_ms);
int file_append_lines(const char *path, const struct text *lines, int patience_ms);
int file_read(const char *path, size_t most, struct text *content);
/* Readers see the old content or the new, never a part. Makes missing folders. */
int file_replace(const char *path, const struct text *content);
