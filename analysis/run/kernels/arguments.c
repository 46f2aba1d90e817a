#include "analysis/run/kernels/arguments.h"

#include <string.h>

void argument_record_add(struct argument_record *record, const struct launch_integers *launch)
{
    if (atomic_exchange(&record->is_busy, true))
        return;
    struct launch_integers *largest = &record->examples[EXAMPLE_LARGEST];
    if (!record->count) {
        *largest = *launch;
        record->count = 1;
    } else if (memcmp(largest, launch, sizeof(*launch)) != 0) {
        bool is_larger = dim_volume(launch->grid) > dim_volume(largest->grid);
        record->examples[EXAMPLE_OTHER] = is_larger ? *largest : *launch;
        *largest = is_larger ? *launch : *largest;
        record->count = EXAMPLES;
    }
    record->is_busy = false;
}

int argument_record_copy(struct argument_record *record, struct launch_integers examples[EXAMPLES])
{
    if (!record || atomic_exchange(&record->is_busy, true))
        return 0;
    int count = record->count;
    memcpy(examples, record->examples, sizeof(record->examples));
    record->is_busy = false;
    return count;
}
