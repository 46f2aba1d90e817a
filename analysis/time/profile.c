#include "analysis/time/profile.h"

#include <string.h>

enum {
    COUNTS_A_TALLY = sizeof(struct tally) / sizeof(uint64_t),
    FIRST_PEAK = offsetof(struct tally, peaks) / sizeof(uint64_t),
    REASON_BITS = 21,
    GPU_BITS = 6,
    SUBJECT_BITS = 16,
};

/* No slice has the last cause, which the account works out afterwards. */
_Static_assert(IDLE_OTHERS == IDLE_CAUSE_COUNT - 1 && IDLE_OTHERS <= 8 && SCALES <= 4 &&
                   MAX_GPUS <= 1 << GPU_BITS,
               "they fit a key");

static uint64_t packed(struct reason reason)
{
    return (uint64_t)reason.line << 5 | (uint64_t)reason.cause << 2 | reason.scale;
}

static struct reason unpacked(uint64_t bits)
{
    return (struct reason){(uint16_t)(bits >> 5), bits >> 2 & 7, bits & 3};
}

/* `top` is its kind, or among the stacks its stack. */
static uint64_t key_of(const struct slice *slice, uint64_t top)
{
    uint64_t where = top << GPU_BITS | slice->gpu;
    return (where << REASON_BITS | packed(slice->host)) << REASON_BITS | packed(slice->wait);
}

static struct slice slice_in(const struct cell *cell, bool has_stack)
{
    uint64_t where = cell->key >> 2 * REASON_BITS;
    uint16_t top = (uint16_t)(where >> GPU_BITS);
    return (struct slice){.ns = cell->value,
                          cell->polls,
                          has_stack ? SLICE_IDLE : (uint8_t)top,
                          where % (1 << GPU_BITS),
                          unpacked(cell->key >> REASON_BITS),
                          unpacked(cell->key),
                          has_stack ? top : 0};
}

static uint64_t *counts_of(const struct tally *tally)
{
    return (uint64_t *)tally;
}

static uint64_t offset_of(const struct profile *profile, uint64_t at)
{
    return between(profile->origin, at);
}

static void close_tally(struct profile *profile, struct open_tally *open)
{
    for (uint64_t i = 0; open->subject && i < COUNTS_A_TALLY; i++) {
        uint64_t key = (i >= FIRST_PEAK ? PEAK_KEY : 0) | i << SUBJECT_BITS | open->subject;
        if (counts_of(&open->tally)[i])
            pieces_add(&profile->counts, offset_of(profile, profile->latest),
                       (struct cell){key, counts_of(&open->tally)[i]});
    }
    *open = (struct open_tally){0};
}

/* A wait adds to several counts, and can come every few microseconds. So they gather here first. */
struct tally *profile_tally(struct profile *profile, unsigned subject)
{
    struct open_tally *open = &profile->open[subject % OPEN_TALLIES];
    if (open->subject != subject)
        close_tally(profile, open);
    open->subject = subject;
    return &open->tally;
}

void profile_start_gpu(struct profile *profile, int gpu, uint64_t at)
{
    profile->gpus[gpu] = (struct gpu_extent){at, longer(at, profile->gpus[gpu].last_at), at};
    profile->gpu_limit = gpu < profile->gpu_limit ? profile->gpu_limit : gpu + 1;
    if (!profile->time.count && !profile->time.cut_at)
        profile->origin = profile->origin ? shorter(profile->origin, at) : at;
}

static void store(struct profile *profile, const struct slice *slice)
{
    struct cell cell = {key_of(slice, slice->kind), slice->ns, slice->polls};
    uint64_t at = offset_of(profile, slice->from);
    if (slice->stack &&
        (slice->wait.line || slice->host.line || slice->host.cause != IDLE_START_UP))
        pieces_add(&profile->stacks, at, (struct cell){key_of(slice, slice->stack), slice->ns});
    if (slice->kind == SLICE_SAVING) {
        pieces_add(&profile->time, at, cell);
        return;
    }
    pieces_reach(&profile->time, at + slice->ns - 1);
    for (uint64_t end = at + slice->ns; at < end; at += cell.value, cell.polls = 0) {
        cell.value = shorter(pieces_end_of(&profile->time, at), end) - at;
        pieces_add(&profile->time, at, cell);
    }
}

/* Stores those that no longer have to wait. */
static void store_waiting(struct profile *profile)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->waiting_count; i++) {
        const struct slice *slice = &profile->waiting[i];
        if (slice->awaits_line || slice->is_trailing)
            profile->waiting[kept++] = *slice;
        else
            store(profile, slice);
    }
    profile->waiting_count = kept;
}

static bool continues(const struct slice *slice, const struct slice *before)
{
    return before->from + before->ns == slice->from &&
           key_of(slice, slice->kind) == key_of(before, before->kind) &&
           slice->stack == before->stack && slice->awaits_line == before->awaits_line &&
           slice->is_trailing == before->is_trailing;
}

static void keep_aside(struct profile *profile, const struct slice *slice)
{
    for (size_t i = profile->waiting_count; i--;) {
        struct slice *before = &profile->waiting[i];
        if (!continues(slice, before))
            continue;
        before->ns += slice->ns;
        before->polls += slice->polls;
        return;
    }
    if (profile->waiting_count == WAITING_SLICES) {
        profile->waiting->awaits_line = profile->waiting->is_trailing = false;
        store_waiting(profile);
    }
    profile->waiting[profile->waiting_count++] = *slice;
}

void profile_add(struct profile *profile, struct slice slice)
{
    struct gpu_extent *gpu = &profile->gpus[slice.gpu];
    if (!slice.ns)
        return;
    slice.from = gpu->sliced_until;
    if (slice.kind == SLICE_SAVING)
        slice.from = longer(slice.from - 1, profile->origin + profile->time.cut_at);
    else
        gpu->sliced_until += slice.ns;
    profile->latest = longer(profile->latest, gpu->sliced_until - 1);
    if (slice.awaits_line || slice.is_trailing)
        keep_aside(profile, &slice);
    else
        store(profile, &slice);
}

void profile_settle(struct profile *profile, int gpu)
{
    for (size_t i = 0; i < profile->waiting_count; i++)
        profile->waiting[i].is_trailing &= profile->waiting[i].gpu != gpu;
    store_waiting(profile);
}

void profile_name(struct profile *profile, int gpu, struct reason host)
{
    for (struct slice *one = profile->waiting; one < profile->waiting + profile->waiting_count;
         one++) {
        if (one->gpu != gpu || !one->awaits_line)
            continue;
        one->host = host;
        one->awaits_line = false;
    }
    store_waiting(profile);
}

uint64_t profile_cut(struct profile *profile, uint64_t at)
{
    for (struct open_tally *open = profile->open; open < profile->open + OPEN_TALLIES; open++)
        close_tally(profile, open);
    at = longer(at, longer(profile->latest, profile->origin) + 1);
    pieces_cut(&profile->time, offset_of(profile, at));
    pieces_cut(&profile->stacks, offset_of(profile, at));
    pieces_cut(&profile->counts, offset_of(profile, at));
    return profile->latest = at;
}

static void read_waiting(const struct profile *profile, struct slice slice, slice_reader *read,
                         void *data)
{
    uint64_t width = bin_width(&profile->time);
    uint64_t at = offset_of(profile, slice.from);
    for (uint64_t end = at + slice.ns; at < end; at += slice.ns, slice.polls = 0) {
        size_t bin = shorter(at / width, BINS - 1);
        slice.ns = (bin == BINS - 1 ? end : shorter((bin + 1) * width, end)) - at;
        read(data, &slice, bin);
    }
}

void profile_read_slices(const struct profile *profile, uint64_t from, bool by_stack,
                         slice_reader *read, void *data)
{
    const struct pieces *time = by_stack ? &profile->stacks : &profile->time;
    for (const struct piece_of_time *piece = time->rows; piece < time->rows + time->count;
         piece++) {
        for (uint32_t i = 0; piece->from >= offset_of(profile, from) && i < piece->count; i++) {
            struct slice slice = slice_in(&piece->cells[i], by_stack);
            read(data, &slice, piece->from / bin_width(time));
        }
    }
    for (size_t i = 0; i < profile->waiting_count; i++)
        if (!profile->waiting[i].is_trailing && profile->waiting[i].from >= from)
            read_waiting(profile, profile->waiting[i], read, data);
}

static void add_count(struct tally *tally, uint64_t index, uint64_t value)
{
    uint64_t *count = tally ? &counts_of(tally)[index] : NULL;
    if (count)
        *count = index >= FIRST_PEAK ? longer(*count, value) : *count + value;
}

void profile_read_tallies(const struct profile *profile, uint64_t from,
                          struct tally *(*tally_of)(void *data, unsigned subject), void *data)
{
    const struct pieces *all = &profile->counts;
    for (const struct piece_of_time *piece = all->rows; piece < all->rows + all->count; piece++) {
        for (uint32_t i = 0; piece->from >= offset_of(profile, from) && i < piece->count; i++) {
            const struct cell *cell = &piece->cells[i];
            add_count(tally_of(data, (uint16_t)cell->key), (cell->key & ~PEAK_KEY) >> SUBJECT_BITS,
                      cell->value);
        }
    }
    for (const struct open_tally *open = profile->open; open < profile->open + OPEN_TALLIES;
         open++) {
        struct tally *sum =
            open->subject && from <= profile->latest ? tally_of(data, open->subject) : NULL;
        for (uint64_t i = 0; sum && i < COUNTS_A_TALLY; i++)
            add_count(sum, i, counts_of(&open->tally)[i]);
    }
}
