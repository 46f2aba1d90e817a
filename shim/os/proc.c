#include "shim/os/proc.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "shim/os/files.h"
#include "shim/os/sanitizers.h"

/* file_read allocates, and the fork that waits for us may already hold the allocator's locks. */
bool proc_read(char *content, size_t size, const char *path_format, ...)
{
    char path[512];
    va_list arguments;
    va_start(arguments, path_format);
    (void)vsnprintf(path, sizeof(path), path_format, arguments);
    va_end(arguments);
    begin_calling_out();
    int descriptor = descriptor_aside(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, content, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    end_calling_out();
    content[length > 0 ? length : 0] = '\0';
    return length > 0;
}
