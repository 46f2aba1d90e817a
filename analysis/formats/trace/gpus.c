/* Each GPU's busy time, and its idle time by cause, over the run. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/formats/time_phrases.h"
#include "analysis/formats/trace/tracks.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

/* After the causes of idle time. */
enum {
    PART_IDLE = IDLE_CAUSE_COUNT, /* where the report does not say why */
    PART_BUSY,
    PART_COUNT,
};

struct piece {
    uint64_t start_ns, end_ns;
    uint64_t ns[PART_COUNT];
};

typedef LIST_OF(struct piece) piece_list;

static struct phrase part_name(const char *gpu, int part)
{
    struct phrase name;
    struct text out = TEXT_IN(name.s);
    text_addf(&out, "%s%s%s", gpu, *gpu ? " " : "", part == PART_BUSY ? "busy" : "idle");
    if (part < IDLE_CAUSE_COUNT)
        text_addf(&out, ": %s", idle_cause_name(part)->words);
    return name;
}

/* PART_IDLE for a cause of a later version. */
static int part_named(const char *name)
{
    int cause = 0;
    while (cause < IDLE_CAUSE_COUNT && strcmp(idle_cause_name(cause)->name, name) != 0)
        cause++;
    return cause;
}

static struct piece piece_of(const json_t *gpu, const json_t *bin, uint64_t start_ns)
{
    uint64_t idle_ns = member_count(bin, NAME(idle_ns));
    struct piece piece = {start_ns, start_ns + member_count(bin, NAME(busy_ns)) + idle_ns};
    piece.ns[PART_BUSY] = member_count(bin, NAME(busy_ns));
    size_t i;
    json_t *value;
    json_array_foreach (json_object_get(bin, NAME(idle_by_cause)), i, value) {
        const json_t *cause = json_array_get(json_object_get(gpu, NAME(idle)), i);
        uint64_t ns = shorter((uint64_t)json_integer_value(value), idle_ns);
        piece.ns[part_named(member_string(cause, NAME(name)))] += ns;
        idle_ns -= ns;
    }
    piece.ns[PART_IDLE] += idle_ns;
    return piece;
}

static piece_list pieces_of(const json_t *gpu)
{
    piece_list pieces = {0};
    const json_t *bins = json_object_get(gpu, NAME(bins));
    uint64_t at = member_count(gpu, NAME(start_ns));
    for (size_t i = 0; i < longer(json_array_size(bins), 1); i++) {
        struct piece piece =
            piece_of(gpu, json_array_size(bins) ? json_array_get(bins, i) : gpu, at);
        if (piece.end_ns <= at)
            continue;
        APPEND(pieces, piece);
        at = piece.end_ns;
    }
    return pieces;
}

static double percent_of(const struct piece *piece, int part)
{
    return round(1000 * share_of(piece->ns[part], piece->end_ns - piece->start_ns)) / 10;
}

/* Perfetto scales each counter to its own peak, which would make much of a slight cause. */
static void add_counter(const struct group *group, const char *gpu, const piece_list *pieces,
                        int part)
{
    bool occurs = part == PART_BUSY;
    for (int i = 0; i < pieces->count; i++)
        occurs |= percent_of(&pieces->items[i], part) >= 1;
    if (!occurs || !pieces->count)
        return;
    struct phrase name = part_name(gpu, part);
    for (const struct piece *one = pieces->items; one < pieces->items + pieces->count; one++)
        if (one == pieces->items || percent_of(one, part) != percent_of(one - 1, part))
            group_count(group, name.s, "(%)", one->start_ns, percent_of(one, part));
    group_count(group, name.s, "(%)", pieces->items[pieces->count - 1].end_ns, 0);
}

static int largest_part(const struct piece *piece)
{
    int largest = PART_BUSY;
    for (int part = 0; part < PART_COUNT; part++)
        largest = piece->ns[part] > piece->ns[largest] ? part : largest;
    return largest;
}

static void add_phase(struct track *track, const struct piece *phase)
{
    json_t *details = json_object();
    for (int part = 0; part < PART_COUNT; part++)
        if (phase->ns[part])
            set_string(details, part_name("", part).s, word_duration(phase->ns[part]).s);
    track_add(track, (struct track_slice){"phase", part_name("", largest_part(phase)).s,
                                          phase->start_ns, phase->end_ns, details});
}

/* A phase is a run of bins that have the same largest part. */
static void add_phases(struct track *track, const piece_list *pieces)
{
    for (int i = 0; i < pieces->count;) {
        struct piece phase = pieces->items[i];
        int largest = largest_part(&phase);
        while (++i < pieces->count && largest_part(&pieces->items[i]) == largest) {
            phase.end_ns = pieces->items[i].end_ns;
            for (int part = 0; part < PART_COUNT; part++)
                phase.ns[part] += pieces->items[i].ns[part];
        }
        add_phase(track, &phase);
    }
}

static void add_whole(struct track *track, const json_t *gpu)
{
    uint64_t start_ns = member_count(gpu, NAME(start_ns));
    uint64_t wall_ns = member_count(gpu, NAME(wall_ns));
    struct phrase name;
    struct text out = TEXT_IN(name.s);
    text_addf(&out, "busy for %s%% of %s",
              word_decimal(100 * share_of(member_count(gpu, NAME(busy_ns)), wall_ns), 0).s,
              word_duration(wall_ns).s);
    json_t *details = json_pack("{ss ss}", "busy", phrase_busy(gpu).s, "idle", phrase_idle(gpu).s);
    if (*phrase_counters(gpu).s)
        set_string(details, "whole device", phrase_counters(gpu).s);
    track_add(track, (struct track_slice){"gpu", name.s, start_ns, start_ns + wall_ns, details});
}

static void add_gpu(struct group *group, const json_t *gpu)
{
    struct word name;
    struct text out = TEXT_IN(name.s);
    text_add(&out, "GPU");
    if (member_known(gpu, NAME(device)))
        text_addf(&out, " %" PRId64, member_int(gpu, NAME(device)));
    piece_list pieces = pieces_of(gpu);
    for (int part = PART_BUSY; part >= 0; part--)
        add_counter(group, name.s, &pieces, part);
    size_t length = out.length;
    text_add(&out, " in all");
    struct track whole = track_open(group, name.s);
    add_whole(&whole, gpu);
    out.length = length;
    text_add(&out, " largest share");
    struct track phases = track_open(group, name.s);
    add_phases(&phases, &pieces);
    free(pieces.items);
}

/* A saved report of a huge job keeps only each process's mean. */
void trace_gpus(struct group *group, const json_t *time)
{
    size_t i;
    json_t *gpu;
    json_array_foreach (json_object_get(time, NAME(gpus)), i, gpu)
        add_gpu(group, gpu);
    if (!json_array_size(json_object_get(time, NAME(gpus))))
        add_gpu(group, time);
}
