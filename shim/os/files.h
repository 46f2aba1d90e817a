/* Reading and writing that cannot block for long, and keeps no descriptor that the host could close
 * or reuse.
 */
#pragma once

#include "analysis/base/text.h"

/* Bytes on their way out. Writing moves `bytes` on, and uses up the patience while it waits. */
struct outgoing {
    const char *bytes;
    size_t length;
    int patience_ms;
};

/* Notes what stdout and stderr are when the program starts. */
void files_note_stderr(void);

/* Moves a new one off the numbers of the standard streams. Passes a failure on. */
int descriptor_aside(int descriptor);

/* Each returns 0 or an errno. */
int file_write_stderr(struct outgoing *lines);
int file_append_lines(const char *path, struct outgoing *lines);
/* Stops soon after `most` bytes. It is no cancellation point, so it may run on the host's threads.
 */
int file_read(const char *path, size_t most, struct text *content);
/* Readers see the old content or the new, never a part. Makes missing folders. */
int file_replace(const char *path, const struct text *content);

/* These return whether it worked. */
bool file_leave_mark(const char *path, const char *spare);
bool file_remove(const char *path);

/* A replacement in steps, for content that is too large to hold. A failure shows at the end. */
struct replacement {
    const char *path;
    struct text temporary;
    int descriptor, error;
    bool is_unnamed; /* until it is whole */
};

struct replacement replacement_begin(const char *path);
void replacement_add(struct replacement *replacement, const char *bytes, size_t length);
int replacement_end(struct replacement *replacement);
