#include "analysis/formats/ranks/phrases.h"

#include <inttypes.h>

#include "analysis/merge/job/cases.h"
#include "analysis/merge/job/identity.h"
#include "analysis/merge/rows.h"
#include "analysis/report/fields.h"

static int percent_of(double part, double whole)
{
    return (int)(100 * (part < whole ? part / whole : 1) + 0.5);
}

/* Sums over the ranks whose work can be told from their collectives. */
struct shares {
    double steady_ns, exposed_ns, waiting_ns, hidden_ns;
    bool lacks_waits;
};

static struct shares shares_in(const json_t *processes)
{
    struct shares sum = {0};
    size_t i;
    json_t *process;
    json_array_foreach (processes, i, process) {
        const json_t *all = json_object_get(process, NAME(communication));
        if (!all || !communicates(process) || json_is_true(json_object_get(all, NAME(untimed))))
            continue;
        sum.steady_ns += member_real(all, NAME(steady_ns));
        sum.exposed_ns += member_real(all, NAME(exposed_ns));
        sum.waiting_ns += member_real(all, NAME(waiting_ns));
        sum.hidden_ns += member_real(json_object_get(process, NAME(time)), NAME(hidden_ns));
        sum.lacks_waits |= !member_known(all, NAME(waiting_ns));
    }
    return sum;
}

struct phrase phrase_communication(const json_t *report)
{
    struct shares sum = shares_in(json_object_get(report, NAME(processes)));
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    if (sum.exposed_ns + sum.hidden_ns <= 0 || sum.exposed_ns < sum.waiting_ns)
        return phrase;
    if (sum.lacks_waits)
        text_addf(&out, "of the ranks' time, %d%% is exposed transfers and waits for other ranks",
                  percent_of(sum.exposed_ns, sum.steady_ns));
    else
        text_addf(&out,
                  "of the ranks' time, %d%% is waits for other ranks and %d%% is exposed transfers",
                  percent_of(sum.waiting_ns, sum.steady_ns),
                  percent_of(sum.exposed_ns - sum.waiting_ns, sum.steady_ns));
    text_addf(&out, "; %d%% more is hidden behind computation (modelled)",
              percent_of(sum.hidden_ns, sum.steady_ns));
    return phrase;
}

static int longest_first(const json_t *a, const json_t *b)
{
    int order = ORDER(member_count(b, NAME(gpu_ns)), member_count(a, NAME(gpu_ns)));
    return order ? order : ORDER(member_count(b, NAME(bytes)), member_count(a, NAME(bytes)));
}

json_t *joined_collectives(const json_t *report)
{
    json_t *joined = json_array();
    json_t *by_key = json_object();
    struct text key = {0};
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(report, NAME(collectives)), i, row) {
        key.length = 0;
        text_addf(&key, "%" PRId64 " %" PRId64 " %s %s", member_int(row, NAME(size)),
                  member_int(row, NAME(from_bytes)), member_string(row, NAME(kind)),
                  member_string(json_object_get(row, NAME(site)), NAME(place)));
        json_t *kept = json_object_get(by_key, or_exit(key.data));
        if (kept) {
            fields_combine(kept, row, collective_fields);
        } else {
            json_object_set_new(by_key, key.data, kept = json_deep_copy(row));
            json_array_append(joined, kept);
        }
        add_count(kept, NAME(count), 1);
    }
    text_free(&key);
    json_decref(by_key);
    array_sort(joined, longest_first);
    return joined;
}

/* As NCCL's own tests give it, so that it can be held against the speed of a link. */
static double bus_bytes_a_ns(const json_t *row)
{
    enum collective_kind kind = kind_of_collective(row);
    int trips = kind < COLLECTIVE_KIND_COUNT ? collective_info(kind)->trips : 0;
    double size = member_real(row, NAME(size));
    double bytes = member_real(row, NAME(launched_bytes)) / member_real(row, NAME(launches));
    return bytes / member_real(row, NAME(shortest_ns)) *
           (trips && size > 0 ? trips * (size - 1) / size : 1);
}

struct phrase phrase_collective(const json_t *row)
{
    uint64_t calls = member_count(row, NAME(calls));
    uint64_t launches = member_count(row, NAME(launches));
    const char *place = member_string(json_object_get(row, NAME(site)), NAME(place));
    struct phrase phrase;
    struct text out = TEXT_IN(phrase.s);
    text_addf(&out, "%s of %s", member_string(row, NAME(kind)),
              word_bytes(member_count(row, NAME(bytes)) / longer(calls, 1)).s);
    if (member_count(row, NAME(size)))
        text_addf(&out, " among %" PRIu64 " ranks", member_count(row, NAME(size)));
    if (member_count(row, NAME(count)) > 1)
        text_addf(&out, ", in %" PRIu64 " communicators", member_count(row, NAME(count)));
    text_addf(&out, ": %s a rank",
              word_count(calls / longer(member_count(row, NAME(members)), 1), "call", "calls").s);
    if (launches && member_count(row, NAME(shortest_ns)))
        text_addf(&out, ", %s a kernel with its wait; the shortest took %s, at %s GB/s on the bus",
                  word_duration(member_count(row, NAME(gpu_ns)) / launches).s,
                  word_duration(member_count(row, NAME(shortest_ns))).s,
                  word_decimal(bus_bytes_a_ns(row), 1).s);
    else
        text_add(&out, ", not timed");
    if (*place)
        text_addf(&out, "; at %s", place);
    return phrase;
}
