#include "shim/timing/arguments.h"

#include <inttypes.h>

#include "shim/driver/driver.h"
#include "shim/track/parameters.h"

enum kind {
    NO_ARGUMENT,
    INTEGER,
    BITS, /* too large to be an index, and most likely a float */
    LIVE_POINTER,
    STRAY_POINTER,
    STRUCTURE, /* its value is its size */
};

/* It is asked now, since the driver answers nothing once the fault has come. */
static enum kind kind_of_pointer(uint64_t value)
{
    unsigned type = 0;
    if (!ASK(cuPointerGetAttributes, 1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
             &(void *){&type}, value))
        return BITS;
    return type ? LIVE_POINTER : STRAY_POINTER;
}

static enum kind read_one(uint64_t *value, const void *bytes, size_t size)
{
    enum {
        LOWEST_ADDRESS_BITS = 33,
        HIGHEST_ADDRESS_BITS = 57,
    };
    int32_t small;
    if (read_small_integer(bytes, size, &small)) {
        *value = (uint64_t)small;
        return INTEGER;
    }
    if (size > sizeof(*value) || (size & (size - 1))) {
        *value = size;
        return STRUCTURE;
    }
    memcpy(value, bytes, size);
    if (*value >> LOWEST_ADDRESS_BITS && !(*value >> HIGHEST_ADDRESS_BITS))
        return kind_of_pointer(*value);
    uint64_t magnitude = (int64_t)*value < 0 ? -*value : *value;
    return size == sizeof(*value) && !(magnitude >> LOWEST_ADDRESS_BITS) ? INTEGER : BITS;
}

void arguments_read(struct arguments *arguments, const struct launch *launch)
{
    struct parameters parameters = parameters_of(launch);
    arguments->has_more = parameters.count > MOST_ARGUMENTS;
    for (int i = 0; i < parameters.count && i < MOST_ARGUMENTS && parameters.sizes[i]; i++)
        arguments->kinds[i] =
            (uint8_t)read_one(&arguments->values[i], launch->arguments[i], parameters.sizes[i]);
}

void arguments_write(struct text *out, const struct arguments *arguments)
{
    for (int i = 0; i < MOST_ARGUMENTS && arguments->kinds[i]; i++) {
        uint64_t value = arguments->values[i];
        text_add(out, i ? ", " : "");
        if (arguments->kinds[i] == INTEGER)
            text_addf(out, "%" PRId64, (int64_t)value);
        else if (arguments->kinds[i] == LIVE_POINTER)
            text_add(out, "a live pointer");
        else if (arguments->kinds[i] == STRUCTURE)
            text_addf(out, "{%" PRIu64 " bytes}", value);
        else
            text_addf(out, "0x%" PRIx64 "%s", value,
                      arguments->kinds[i] == BITS ? "" : " (in no live allocation)");
    }
    text_add(out, arguments->has_more ? ", and more" : "");
}
