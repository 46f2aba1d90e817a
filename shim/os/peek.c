#include "shim/os/peek.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "analysis/time/units.h"

/*
 * A sanitizer would check the libc function's arguments. The calling thread's id stands for the
 * process, whose main thread may have ended.
 */
static bool copy_page(struct peek *peek, void *out, uintptr_t address)
{
    struct iovec to = {out, PEEK_PAGE_BYTES};
    struct iovec from = {(void *)address, PEEK_PAGE_BYTES};
    peek->reader = peek->copied ? peek->reader : (int)syscall(SYS_gettid);
    long count = syscall(SYS_process_vm_readv, peek->reader, &to, 1UL, &from, 1UL, 0UL);
    peek->is_refused = count < 0 && errno != EFAULT && errno != ENOMEM;
    return count == PEEK_PAGE_BYTES;
}

/* NULL if it cannot be read. */
static const unsigned char *page_at(struct peek *peek, uintptr_t address)
{
    for (size_t i = 0; i < shorter(peek->copied, PEEK_PAGES); i++)
        if (peek->addresses[i] == address)
            return peek->pages[i];
    size_t oldest = peek->copied % PEEK_PAGES;
    if (!address || peek->is_refused || !copy_page(peek, peek->pages[oldest], address))
        return NULL;
    peek->copied++;
    peek->addresses[oldest] = address;
    return peek->pages[oldest];
}

void peek_copy(struct peek *peek, void *out, uintptr_t address, size_t bytes)
{
    for (size_t done = 0, some; done < bytes; done += some) {
        size_t offset = (address + done) % PEEK_PAGE_BYTES;
        const unsigned char *page =
            peek->has_failed ? NULL : page_at(peek, address + done - offset);
        if (!page) {
            peek->has_failed = true;
            memset(out, 0, bytes);
            return;
        }
        some = shorter(bytes - done, PEEK_PAGE_BYTES - offset);
        memcpy((char *)out + done, page + offset, some);
    }
}
