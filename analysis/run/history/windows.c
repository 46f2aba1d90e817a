#include "analysis/run/history/windows.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/time/units.h"

struct work_name name_of_work(const struct kept_work *work)
{
    struct work_name name;
    struct text out = TEXT_IN(name.s);
    if (work->kernel)
        name_add_short(&out, kernel_name(work->kernel));
    else
        text_add(&out, stream_op_words(work->op));
    return name;
}

static uint64_t delay_of(const struct kept_work *work)
{
    return work->held_ns + work->barrier_ns;
}

/* Among equals the oldest gives way, since the first windows see only the start-up. */
static struct kept_window *room_for(struct kept_windows *kept, uint64_t delay_ns)
{
    if (kept->count < KEPT_WINDOWS) {
        struct kept_window *row = malloc(sizeof(*row));
        if (row)
            kept->rows[kept->count++] = row;
        return row;
    }
    struct kept_window *least = kept->rows[0];
    for (size_t i = 1; i < KEPT_WINDOWS; i++) {
        struct kept_window *row = kept->rows[i];
        if (row->delay_ns < least->delay_ns ||
            (row->delay_ns == least->delay_ns && row->began_at < least->began_at))
            least = row;
    }
    return least->delay_ns <= delay_ns ? least : NULL;
}

void kept_windows_offer(struct kept_windows *kept, int device, uint64_t began_at,
                        const struct kept_work *work, size_t count)
{
    uint64_t delay_ns = 0;
    size_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        delay_ns += delay_of(&work[i]);
        worst = delay_of(&work[i]) > delay_of(&work[worst]) ? i : worst;
    }
    struct kept_window *row = count ? room_for(kept, delay_ns) : NULL;
    if (!row)
        return;
    row->device = device;
    row->began_at = began_at;
    row->delay_ns = delay_ns;
    row->count = shorter(count, KEPT_WORK);
    row->left_out = count - row->count;
    /* What held it up was issued before it. */
    size_t first = shorter(between(KEPT_WORK * 3 / 4, worst), row->left_out);
    memcpy(row->work, work + first, row->count * sizeof(*work));
}
