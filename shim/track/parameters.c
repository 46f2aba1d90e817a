#include "shim/track/parameters.h"

#include <stdlib.h>

#include "shim/driver/driver.h"
#include "shim/os/objects.h"
#include "shim/track/configurations.h"
#include "shim/track/contexts.h"

enum {
    SMALL_BITS = 29, /* a float of ordinary size has more */
};

/*
 * Only a failed question tells where the parameters end, and that is slow. So their number is kept,
 * in the low byte of the handle's fingerprint. It only limits the questions, so a stale one is
 * safe.
 */
static _Atomic uint64_t counts[1024];
static atomic_int records_left;

/* It would count that failed question among the program's errors. */
static bool is_compute_sanitizer(const struct object *object, void *unused)
{
    (void)unused;
    return strstr(object->path, "/libsanitizer-collection.so");
}

void parameters_start(const struct start *start)
{
    (void)start;
    records_left = objects_search(is_compute_sanitizer, NULL) ? 0 : MAX_ARGUMENT_RECORDS;
}

struct parameters parameters_of(const struct launch *launch)
{
    struct parameters parameters = {0};
    if (!launch->arguments)
        return parameters;
    uint64_t mixed = hash_mix((uintptr_t)launch->function);
    uint64_t fingerprint = hash_mix(mixed + configurations_unloads()) << 8;
    _Atomic uint64_t *slot = &counts[mixed % COUNT_OF(counts)];
    uint64_t most = shorter(*slot ^ fingerprint, MAX_KEPT_ARGUMENTS);
    CUfunction function = function_of(launch->function);
    size_t offset;
    size_t size;
    while (parameters.count < most &&
           ASK(cuFuncGetParamInfo, function, parameters.count, &offset, &size))
        parameters.sizes[parameters.count++] = (uint16_t)size;
    *slot = fingerprint | parameters.count;
    return parameters;
}

bool read_small_integer(const void *bytes, size_t size, int32_t *value)
{
    uint64_t bits = 0;
    if (size > sizeof(bits) || __builtin_popcount((unsigned)size) != 1)
        return false;
    memcpy(&bits, bytes, size);
    int64_t number = size == sizeof(int32_t) ? (int32_t)bits : (int64_t)bits;
    if (number <= -(1 << SMALL_BITS) || number >= 1 << SMALL_BITS)
        return false;
    *value = (int32_t)number;
    return true;
}

static struct argument_record *record_of(struct configuration *configuration)
{
    struct argument_record *record = configuration->arguments;
    struct argument_record *first = NULL;
    if (record || records_left <= 0 || !(record = calloc(1, sizeof(*record))))
        return record;
    records_left--;
    if (atomic_compare_exchange_strong(&configuration->arguments, &first, record))
        return record;
    free(record);
    return first;
}

/* Asking in another context than the launch's would load the kernel there. */
void parameters_record(struct configuration *configuration, const struct launch *launch,
                       unsigned context)
{
    if (!configuration || configuration->key.kernel->owner || !launch->arguments)
        return;
    struct argument_record *record = record_of(configuration);
    if (!record || context != current_context(local.thread))
        return;
    struct parameters parameters = parameters_of(launch);
    struct launch_integers integers = {launch->grid};
    for (int i = 0; i < parameters.count; i++)
        if (read_small_integer(launch->arguments[i], parameters.sizes[i], &integers.values[i]))
            integers.known |= 1U << i;
    argument_record_add(record, &integers);
}
