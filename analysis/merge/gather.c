#include "analysis/merge/gather.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/merge/census.h"
#include "analysis/merge/merge.h"
#include "analysis/merge/read.h"
#include "analysis/merge/repeats/repeats.h"
#include "analysis/report/fields.h"

enum {
    /* Merging is a quarter of the work and takes turns, so more readers would only wait. */
    MOST_READERS = 4,
    FILES_A_READER = 16,
};

/*
 * The first pass merges as it goes, since few processes are ever in two files. If one is, the pass
 * only finishes its census, and a second one merges the files which that picks.
 */
struct gathering {
    const json_t *files;
    struct selection selection;
    bool is_second_pass;
    json_t **piped;          /* by file: a copy of what cannot be read twice */
    struct repeats *repeats; /* NULL where every row is needed */
    atomic_bool skips_details;
    atomic_size_t taken;
    pthread_mutex_t lock;
    pthread_cond_t moved_on;
    /* Under the lock. */
    size_t turn;
    struct census census;
    struct merger merger;
    json_t *unreadable;
};

void (*on_gathered)(size_t done, size_t count);

static const char *path_of(const struct gathering *gathering, size_t index)
{
    return json_string_value(json_array_get(gathering->files, index));
}

/* One thread's. */
struct gatherer {
    struct reader reader;
    struct sightings sightings; /* they count only while the reader's parser has them */
};

static json_t *parse_whole(struct reader *reader, struct text *why)
{
    reader->parser.rows = NULL;
    why->length = 0;
    return reader_parse(reader, why);
}

static json_t *read_one(struct gathering *gathering, struct gatherer *gatherer, size_t index,
                        struct text *why)
{
    struct reader *reader = &gatherer->reader;
    reader->parser.rows = NULL;
    if (gathering->is_second_pass && !census_needs(&gathering->census, index))
        return NULL;
    if (gathering->piped[index])
        return json_incref(gathering->piped[index]);
    struct stat status;
    bool is_piped = stat(path_of(gathering, index), &status) == 0 && !S_ISREG(status.st_mode);
    sightings_start(&gatherer->sightings, gathering->repeats);
    reader->parser.rows = gathering->repeats && !is_piped ? &gatherer->sightings.reader : NULL;
    reader->parser.skips_details = gathering->skips_details && !is_piped;
    json_t *report = reader_read(reader, path_of(gathering, index), why);
    if (report && is_piped)
        gathering->piped[index] = json_deep_copy(report);
    /* A fault is told with its row's number, for which no row may be left out. */
    bool has_rows = gatherer->sightings.known.count || gatherer->sightings.fresh.count;
    return report || !has_rows ? report : parse_whole(reader, why);
}

/* A process with no mark is kept: a launcher may have passed on the folder and not the mark. */
static bool is_another_runs(const json_t *processes, const char *run)
{
    const char *marks = member_string(json_array_get(processes, 0), NAME(run));
    return run && *marks && !strstr(marks, run);
}

/* `report` is NULL if the file could not be read, and `sightings` if it has all of its rows. */
static void take_first(struct gathering *gathering, json_t *report, size_t index,
                       const struct sightings *sightings)
{
    json_t *processes = report ? processes_of(report, path_of(gathering, index)) : NULL;
    bool wanted = report && !is_another_runs(processes, gathering->selection.run);
    census_add(&gathering->census, wanted ? processes : NULL,
               member_known(report, NAME(processes)));
    if (wanted && sightings && !gathering->census.has_overlap)
        sightings_count(sightings, report, merger_process_count(&gathering->merger));
    if (wanted && !gathering->census.has_overlap)
        merger_add(&gathering->merger, report, processes, path_of(gathering, index));
    json_decref(processes);
}

static void take_again(struct gathering *gathering, json_t *report, size_t index)
{
    json_t *processes = processes_of(report, path_of(gathering, index));
    for (size_t i = 0; i < json_array_size(processes); i++)
        if (!census_speaks_for(&gathering->census, index, json_array_get(processes, i)))
            json_array_set_new(processes, i, json_null());
    merger_add(&gathering->merger, report, processes, path_of(gathering, index));
    json_decref(processes);
}

static void gather_one(struct gathering *gathering, struct gatherer *gatherer, size_t index)
{
    char cause[512];
    struct text why = TEXT_IN(cause);
    json_t *report = read_one(gathering, gatherer, index, &why);
    pthread_mutex_lock(&gathering->lock);
    while (gathering->turn != index)
        pthread_cond_wait(&gathering->moved_on, &gathering->lock);
    if (report && gatherer->reader.parser.rows && !sightings_suit(&gatherer->sightings, report)) {
        json_decref(report);
        report = parse_whole(&gatherer->reader, &why);
    }
    if (!report && why.length)
        json_array_append_new(gathering->unreadable,
                              json_pack("{so so}", "file", value_string(path_of(gathering, index)),
                                        "cause", value_string(cause)));
    if (!gathering->is_second_pass)
        take_first(gathering, report, index,
                   gatherer->reader.parser.rows ? &gatherer->sightings : NULL);
    else if (report)
        take_again(gathering, report, index);
    gathering->skips_details = !merger_wants_details(&gathering->merger);
    gathering->turn++;
    if (on_gathered)
        on_gathered(gathering->turn, json_array_size(gathering->files));
    pthread_cond_broadcast(&gathering->moved_on);
    pthread_mutex_unlock(&gathering->lock);
    json_decref(report);
}

static void *gather_some(void *shared)
{
    struct gathering *gathering = shared;
    struct gatherer gatherer = {0};
    for (size_t index; (index = gathering->taken++) < json_array_size(gathering->files);)
        gather_one(gathering, &gatherer, index);
    reader_free(&gatherer.reader);
    sightings_free(&gatherer.sightings);
    values_trim();
    return NULL;
}

static size_t readers_for(size_t files)
{
    cpu_set_t cores;
    size_t readers =
        sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    readers = readers < MOST_READERS ? readers : MOST_READERS;
    return readers < files / FILES_A_READER ? readers : files / FILES_A_READER;
}

static json_t *make_pass(struct gathering *gathering, struct binaries *binaries)
{
    gathering->taken = 0;
    gathering->turn = 0;
    gathering->skips_details = false;
    gathering->repeats =
        gathering->is_second_pass || gathering->selection.range ? NULL : repeats_start();
    gathering->merger = merger_start(binaries);
    gathering->merger.range = gathering->selection.range;
    json_object_set(gathering->merger.report, "unreadable", gathering->unreadable);
    pthread_t others[MOST_READERS];
    size_t started = 0;
    size_t readers = readers_for(json_array_size(gathering->files));
    while (started + 1 < readers &&
           pthread_create(&others[started], NULL, gather_some, gathering) == 0)
        started++;
    gather_some(gathering);
    while (started)
        pthread_join(others[--started], NULL);
    if (gathering->repeats)
        repeats_finish(gathering->repeats, &gathering->merger);
    return merger_finish(&gathering->merger);
}

json_t *gather_reports(const json_t *files, struct selection selection, struct binaries *binaries)
{
    struct gathering gathering = {
        .files = files,
        .selection = selection,
        .piped = ZEROED(json_t *, json_array_size(files) + 1),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .moved_on = PTHREAD_COND_INITIALIZER,
        .census = census_start(),
        .unreadable = json_array(),
    };
    json_t *report = make_pass(&gathering, binaries);
    if (gathering.census.has_overlap) {
        json_decref(report);
        census_settle(&gathering.census);
        gathering.is_second_pass = true;
        report = make_pass(&gathering, binaries);
    }
    for (size_t i = 0; i < json_array_size(files); i++)
        json_decref(gathering.piped[i]);
    free(gathering.piped);
    census_free(&gathering.census);
    json_decref(gathering.unreadable);
    return report;
}
