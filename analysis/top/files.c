#include "analysis/top/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/report/fields.h"

static int64_t modified_at(const struct stat *status)
{
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec);
}

/* NFS answers `stat` from a cache for up to a minute, but asks the server at each `open`. */
static struct stat status_of(const char *path)
{
    struct stat status = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor >= 0) {
        fstat(descriptor, &status);
        close(descriptor);
    }
    return status;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && modified_at(a) == modified_at(b);
}

/* A file that cannot be read keeps what it last said. A merged report says nothing of now. */
static void read_file(struct report_files *files, struct report_file *file)
{
    struct text why = TEXT_IN(file->why);
    json_t *report = NULL;
    if (file->status.st_mode && !S_ISREG(file->status.st_mode))
        text_add(&why, "not a regular file");
    else
        report = reader_read(&files->reader, file->path, &why);
    if (member_known(report, NAME(process)) && !member_known(report, NAME(processes))) {
        json_decref(file->recent.report);
        file->recent = recent_of(report, file->path, &files->binaries, files->suppressions);
    }
    json_decref(report);
}

/* The file was written between two looks, and so its date bounds the clock that gave it. */
static void note_change(struct report_files *files, struct report_file *file, uint64_t now)
{
    int64_t least = modified_at(&file->status) - (int64_t)epoch_now();
    int64_t most = least + (int64_t)(now - file->last_look);
    if (files->server_lead_ns < least || files->server_lead_ns > most)
        files->server_lead_ns = files->server_lead_ns < least ? least : most;
    file->last_change = now;
    file->is_foreign |= file->presence == PRESENCE_GONE;
}

static bool is_complete(const struct report_file *file)
{
    return json_is_true(json_object_get(file->recent.report, NAME(complete)));
}

static enum presence presence_now(const struct report_file *file)
{
    return !file->recent.report || is_complete(file) || file->is_foreign
               ? PRESENCE_UNKNOWN
               : presence_of(recent_process(&file->recent));
}

/* Negative if the file seems to come from the future. */
static int64_t age_by_date(const struct report_files *files, const struct report_file *file)
{
    return (int64_t)epoch_now() + files->server_lead_ns - modified_at(&file->status);
}

/* A change that was seen is timed here. Until then, another host's own clock is never trusted. */
static uint64_t age_of(const struct report_files *files, const struct report_file *file,
                       uint64_t now)
{
    if (file->last_change)
        return now - file->last_change;
    int64_t dated = file->presence == PRESENCE_UNKNOWN
                        ? age_by_date(files, file)
                        : (int64_t)between(file->recent.written_at + SECOND, epoch_now());
    return longer(now - file->first_look, dated > 0 ? (uint64_t)dated : 0);
}

/* The pid comes first, so that a process which ends by itself is not taken for gone. */
static void look_at(struct report_files *files, struct report_file *file)
{
    enum presence presence = presence_now(file);
    struct stat before = file->status;
    file->status = status_of(file->path);
    uint64_t now = uptime_now();
    bool is_new = !file->first_look;
    bool has_changed = !is_same(&before, &file->status);
    if (has_changed && before.st_mode && file->status.st_mode)
        note_change(files, file, now);
    /* A death changes how a lack of memory is judged, and a reading may fail just once. */
    bool has_died = presence == PRESENCE_GONE && file->presence != PRESENCE_GONE;
    if (is_new || has_changed || has_died || (*file->why && file->recent.report))
        read_file(files, file);
    file->presence = is_new || file->is_foreign ? presence_now(file) : presence;
    file->was_alive |= file->presence == PRESENCE_ALIVE;
    file->first_look = is_new ? now : file->first_look;
    file->last_look = now;
    file->age_ns = age_of(files, file, now);
}

static void add_file(struct report_files *files, struct report_file *file)
{
    HASH_ADD_KEYPTR(hh, files->rows, file->path, (unsigned)strlen(file->path), file);
    or_exit(file->hh.tbl);
}

static struct report_file *file_at(struct report_files *files, const char *path)
{
    struct report_file *file;
    size_t length = strlen(path);
    HASH_FIND(hh, files->rows, path, (unsigned)length, file);
    if (file)
        return file;
    file = zeroed(1, sizeof(*file) + length + 1);
    memcpy(file->path, path, length + 1);
    add_file(files, file);
    return file;
}

static void forget_unlisted(struct report_files *files)
{
    struct report_file *file = files->rows;
    HASH_CLEAR(hh, files->rows);
    for (struct report_file *next; file; file = next) {
        next = file->hh.next;
        if (file->is_listed) {
            file->is_listed = false;
            add_file(files, file);
        } else {
            json_decref(file->recent.report);
            free(file);
        }
    }
}

void files_look(struct report_files *files)
{
    json_t *paths = files->source.list(files->source.place);
    files->listed = json_array_size(paths);
    for (size_t i = 0; i < json_array_size(paths); files->looked_at = ++i) {
        struct report_file *file = file_at(files, json_string_value(json_array_get(paths, i)));
        file->is_listed = true;
        look_at(files, file);
    }
    forget_unlisted(files);
    json_decref(paths);
}

/* A host that waits for a long step makes no call meanwhile. */
uint64_t patience_with(const struct report_file *file)
{
    return LONGEST_SILENCE + file->recent.usual_step_ns;
}

static bool is_settled(const struct report_files *files, const struct report_file *file)
{
    uint64_t longest_watch = shorter(patience_with(file), 2 * LONGEST_SILENCE);
    if (!file->recent.report || is_complete(file) || file->last_change || file->was_alive ||
        file->last_look - file->first_look > longest_watch)
        return true;
    if (file->presence == PRESENCE_UNKNOWN)
        return llabs(age_by_date(files, file)) < (int64_t)LONGEST_SILENCE;
    return file->presence != PRESENCE_GONE || file->age_ns > LONGEST_SILENCE;
}

bool files_are_settled(const struct report_files *files)
{
    for (const struct report_file *file = files->rows; file; file = file->hh.next)
        if (!is_settled(files, file))
            return false;
    return true;
}

void files_free(struct report_files *files)
{
    forget_unlisted(files);
    reader_free(&files->reader);
    binaries_close(&files->binaries);
}
