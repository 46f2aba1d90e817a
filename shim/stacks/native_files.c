#include "shim/stacks/native_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "shim/os/sanitizers.h"

int descriptor_aside(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

/* file_read allocates, and the fork that waits for us may already hold the allocator's locks. */
bool proc_read(const char *path, char *content, size_t size)
{
    begin_calling_out();
    int descriptor = descriptor_aside(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, content, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    end_calling_out();
    content[length > 0 ? length : 0] = '\0';
    return length > 0;
}
