#include "analysis/merge/repeats/repeats.h"

#include "analysis/merge/code_findings.h"
#include "analysis/merge/ranges.h"
#include "analysis/merge/repeats/patterns.h"

enum {
    BUCKETS = 1 << 14,
    LONGEST_CHAIN = 128,
    SEARCHED_BYTES = 8192,
    MOST_BYTES = 64 << 20,
};

static const struct list {
    const char *name;
    const struct field *fields;
    const char *telling_key; /* of an early member whose value few rows share */
    bool names_processes;
} lists[] = {
    {"stacks", stack_fields, "\"id\":"},
    {"busy_stacks", busy_stack_fields, "\"id\":"},
    {"operators", operator_time_fields, "\"name\":"},
    {"kernels", kernel_fields, "\"symbol\":", true},
    {"findings", finding_fields, "\"symbol\":", true},
};

struct repeat {
    struct pattern pattern;
    size_t list;
    uint64_t subject; /* of a finding */
    struct repeat *next_in_bucket;
    struct repeat *_Atomic successor; /* that last came after it */

    /* Under the lock. */
    struct repeat *newer;
    json_t *processes; /* NULL until it has been repeated */
    uint64_t sums[MOST_SLOTS];
    char text[];
};

struct repeats {
    struct repeat *_Atomic buckets[BUCKETS];
    struct repeat *oldest, **end;
    size_t bytes;
    int64_t sm; /* of the GPUs of all the reports that it has taken rows from; 0 before the first */
};

struct repeats *repeats_start(void)
{
    struct repeats *repeats = ZEROED(struct repeats, 1);
    repeats->end = &repeats->oldest;
    return repeats;
}

static size_t list_named(const char *name)
{
    size_t list = 0;
    while (list < COUNT_OF(lists) && strcmp(lists[list].name, name) != 0)
        list++;
    return list;
}

/* A row that lacks the key may get the next row's bucket, and is then only parsed as usual. */
static struct repeat *_Atomic *bucket_of(struct repeats *repeats, size_t list, const char *row,
                                         size_t room)
{
    const char *key = lists[list].telling_key;
    const char *member = memmem(row, shorter(room, SEARCHED_BYTES), key, strlen(key));
    return &repeats->buckets[member ? hash_bytes(member, strcspn(member, ",")) % BUCKETS : 0];
}

static const char *try_repeat(struct sightings *sightings, struct repeat *repeat, size_t list,
                              const char *at, const char *end)
{
    uint64_t numbers[MOST_SLOTS];
    const char *after =
        repeat && repeat->list == list ? pattern_match(&repeat->pattern, at, end, numbers) : NULL;
    if (!after)
        return NULL;
    APPEND(sightings->known, (struct sighting){repeat, sightings->numbers.count});
    for (size_t i = 0; i < repeat->pattern.slot_count; i++)
        APPEND(sightings->numbers, numbers[i]);
    if (sightings->last && sightings->last->successor != repeat)
        sightings->last->successor = repeat;
    sightings->last = repeat;
    return after;
}

static const char *take_row(struct row_reader *reader, const char *name, const char *at,
                            const char *end)
{
    struct sightings *sightings = (struct sightings *)reader;
    size_t list = list_named(name);
    if (list == COUNT_OF(lists))
        return NULL;
    const char *after =
        try_repeat(sightings, sightings->last ? sightings->last->successor : NULL, list, at, end);
    for (struct repeat *repeat =
             after ? NULL : *bucket_of(sightings->repeats, list, at, (size_t)(end - at));
         repeat && !after; repeat = repeat->next_in_bucket)
        after = try_repeat(sightings, repeat, list, at, end);
    return after;
}

static void note_row(struct row_reader *reader, const char *name, const json_t *row,
                     const char *text, size_t length)
{
    struct sightings *sightings = (struct sightings *)reader;
    if (list_named(name) < COUNT_OF(lists))
        APPEND(sightings->fresh, (struct new_row){list_named(name), row, text, length});
}

void sightings_start(struct sightings *sightings, struct repeats *repeats)
{
    sightings->reader = (struct row_reader){take_row, note_row};
    sightings->repeats = repeats;
    sightings->last = NULL;
    sightings->known.count = sightings->numbers.count = sightings->fresh.count = 0;
}

/* 0 unless all of its GPUs are of one architecture. */
static int64_t sm_of(const json_t *report)
{
    const json_t *devices = json_object_get(report, NAME(devices));
    int64_t sm = member_int(json_array_get(devices, 0), NAME(sm));
    for (size_t i = 1; i < json_array_size(devices); i++)
        sm = member_int(json_array_get(devices, i), NAME(sm)) == sm ? sm : 0;
    return sm;
}

static uint64_t subject_of(const json_t *finding)
{
    const char *rule = member_string(finding, NAME(rule));
    const char *symbol = member_string(finding, NAME(symbol));
    return hash_mix(hash_bytes(rule, strlen(rule))) ^ hash_bytes(symbol, strlen(symbol));
}

static int rising(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The subjects of all of a report's findings, in order. */
struct subjects {
    uint64_t *items;
    size_t count;
};

static struct subjects subjects_in(const struct sightings *sightings)
{
    struct subjects all = {ZEROED(uint64_t, sightings->known.count + sightings->fresh.count + 1)};
    for (int i = 0; i < sightings->known.count; i++)
        if (lists[sightings->known.items[i].repeat->list].fields == finding_fields)
            all.items[all.count++] = sightings->known.items[i].repeat->subject;
    for (int i = 0; i < sightings->fresh.count; i++)
        if (lists[sightings->fresh.items[i].list].fields == finding_fields)
            all.items[all.count++] = subject_of(sightings->fresh.items[i].row);
    qsort(all.items, all.count, sizeof(*all.items), rising);
    return all;
}

/* Findings of one process that share a rule and a kernel are joined first, and so must be rows. */
static bool has_sibling(struct subjects all, uint64_t subject)
{
    const uint64_t *at = bsearch(&subject, all.items, all.count, sizeof(subject), rising);
    return at && ((at > all.items && at[-1] == subject) ||
                  (at + 1 < all.items + all.count && at[1] == subject));
}

static bool is_alike(const struct repeats *repeats, const json_t *report)
{
    return !member_known(report, NAME(processes)) && sm_of(report) &&
           (!repeats->sm || sm_of(report) == repeats->sm);
}

bool sightings_suit(const struct sightings *sightings, const json_t *report)
{
    if (!sightings->known.count)
        return true;
    bool suit = is_alike(sightings->repeats, report);
    struct subjects all = subjects_in(sightings);
    for (int i = 0; suit && i < sightings->known.count; i++) {
        const struct repeat *repeat = sightings->known.items[i].repeat;
        suit = lists[repeat->list].fields != finding_fields || !has_sibling(all, repeat->subject);
    }
    free(all.items);
    return suit;
}

static bool may_repeat(const struct new_row *fresh, struct subjects all)
{
    const struct field *fields = lists[fresh->list].fields;
    if (!lists[fresh->list].names_processes)
        return true;
    if (!member_known(fresh->row, NAME(owner)) || json_object_get(fresh->row, NAME(processes)))
        return false;
    if (fields == kernel_fields)
        return member_known(fresh->row, NAME(device));
    return member_known(fresh->row, NAME(kernel)) && !member_known(fresh->row, NAME(suspects)) &&
           !member_known(fresh->row, NAME(may_be_fatal)) &&
           !has_sibling(all, subject_of(fresh->row));
}

/* Another thread may have met the same new row, and have had its turn first. */
static bool has_place_for(const struct repeat *chain, const struct new_row *fresh)
{
    uint64_t numbers[MOST_SLOTS];
    size_t length = 0;
    for (; chain; chain = chain->next_in_bucket, length++)
        if (pattern_match(&chain->pattern, fresh->text, fresh->text + fresh->length, numbers))
            return false;
    return length < LONGEST_CHAIN;
}

static void learn(struct repeats *repeats, const struct new_row *fresh)
{
    struct repeat *_Atomic *bucket = bucket_of(repeats, fresh->list, fresh->text, fresh->length);
    if (!has_place_for(*bucket, fresh))
        return;
    struct repeat *repeat = zeroed(1, sizeof(*repeat) + fresh->length + 1);
    memcpy(repeat->text, fresh->text, fresh->length);
    pattern_make(&repeat->pattern, repeat->text, fresh->length, lists[fresh->list].fields);
    repeat->list = fresh->list;
    repeat->subject = subject_of(fresh->row);
    repeat->next_in_bucket = *bucket;
    repeats->bytes += sizeof(*repeat) + fresh->length;
    *repeats->end = repeat;
    repeats->end = &repeat->newer;
    *bucket = repeat;
}

/* Returns the time of the kernel, if it is one. */
static uint64_t count_sighting(struct repeat *repeat, const uint64_t *numbers, size_t process)
{
    if (repeat->processes)
        pattern_combine(&repeat->pattern, repeat->sums, numbers);
    else
        memcpy(repeat->sums, numbers, repeat->pattern.slot_count * sizeof(*numbers));
    repeat->processes = repeat->processes ? repeat->processes : json_array();
    if (lists[repeat->list].names_processes)
        ranges_add(repeat->processes, (struct range){process, process});
    uint64_t ns = 0;
    for (size_t i = 0; i < repeat->pattern.slot_count; i++)
        ns += repeat->pattern.slots[i].is_kernel_time ? numbers[i] : 0;
    return lists[repeat->list].fields == kernel_fields ? ns : 0;
}

void sightings_count(const struct sightings *sightings, json_t *report, size_t process)
{
    struct repeats *repeats = sightings->repeats;
    uint64_t kernels_ns = 0;
    for (int i = 0; i < sightings->known.count; i++) {
        struct sighting one = sightings->known.items[i];
        kernels_ns += count_sighting(one.repeat, sightings->numbers.items + one.numbers, process);
    }
    add_count(report, REPEATED_KERNELS_NS, kernels_ns);
    if (!sightings->fresh.count || !is_alike(repeats, report))
        return;
    repeats->sm = sm_of(report);
    struct subjects all = subjects_in(sightings);
    for (int i = 0; i < sightings->fresh.count && repeats->bytes < MOST_BYTES; i++)
        if (may_repeat(&sightings->fresh.items[i], all))
            learn(repeats, &sightings->fresh.items[i]);
    free(all.items);
}

void sightings_free(struct sightings *sightings)
{
    free(sightings->known.items);
    free(sightings->numbers.items);
    free(sightings->fresh.items);
}

static json_t *total_of(const struct repeats *repeats, const struct repeat *repeat)
{
    json_t *row = pattern_row(&repeat->pattern, repeat->sums);
    if (lists[repeat->list].names_processes)
        json_object_set(row, NAME(processes), repeat->processes);
    if (lists[repeat->list].fields == kernel_fields) {
        json_object_del(row, NAME(device));
        set_int(row, NAME(sm), repeats->sm);
    }
    return row;
}

void repeats_finish(struct repeats *repeats, struct merger *merger)
{
    json_t *totals = json_object();
    for (struct repeat *repeat = repeats->oldest, *next; repeat; repeat = next) {
        next = repeat->newer;
        if (repeat->processes)
            json_array_append_new(member_array(totals, lists[repeat->list].name),
                                  total_of(repeats, repeat));
        json_decref(repeat->processes);
        free(repeat);
    }
    merger_add_totals(merger, totals);
    json_decref(totals);
    free(repeats);
}
