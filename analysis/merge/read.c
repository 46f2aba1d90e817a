#include "analysis/merge/read.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/rows.h"
#include "analysis/report/fields.h"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Triton describes each kernel in NAME.json, and lists that kernel's files in __grp__NAME.json. */
static bool is_of_triton_cache(const FTSENT *entry)
{
    if (fnmatch("__grp__*.json", entry->fts_name, 0) == 0 ||
        fnmatch("*.autotune.json", entry->fts_name, 0) == 0)
        return true;
    struct text group = {0};
    text_add_bytes(&group, entry->fts_path, strlen(entry->fts_path) - strlen(entry->fts_name));
    text_addf(&group, "__grp__%s", entry->fts_name);
    bool has_group = access(or_exit(group.data), F_OK) == 0;
    text_free(&group);
    return has_group;
}

static bool is_listed(const FTSENT *entry)
{
    /* A run's notices are no reports, and their folder may go at any moment. */
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return !starts_with(entry->fts_name, NOTICE_FOLDER);
    if (entry->fts_level == FTS_ROOTLEVEL)
        return entry->fts_info != FTS_D && entry->fts_info != FTS_DP;
    /* A pipe that nobody named would block for ever. Hidden files are editors' and copiers'. */
    return (entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE) &&
           fnmatch("*.json?(" UNSAVED_MARK ")", entry->fts_name,
                   FNM_PERIOD | FNM_CASEFOLD | FNM_EXTMATCH) == 0 &&
           !is_of_triton_cache(entry);
}

bool is_unsaved_mark(const char *path)
{
    return fnmatch("*.json" UNSAVED_MARK, path, 0) == 0;
}

/* For a report that is named by itself, as by a shell's *.json. */
static void list_its_mark(json_t *files, const char *report)
{
    struct text mark = {0};
    text_addf(&mark, "%s" UNSAVED_MARK, report);
    if (access(or_exit(mark.data), F_OK) == 0)
        json_array_append_new(files, json_string_nocheck(mark.data));
    text_free(&mark);
}

void reports_list(json_t *files, const char *path)
{
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk) {
        json_array_append_new(files, json_string_nocheck(path));
        return;
    }
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (is_listed(entry))
            json_array_append_new(files, json_string_nocheck(entry->fts_path));
    fts_close(walk);
    list_its_mark(files, path);
}

static int read_to_end(int descriptor, size_t limit, struct text *bytes)
{
    enum {
        PIECE_BYTES = 1 << 18
    };
    struct stat status;
    if (fstat(descriptor, &status) == 0 && (uint64_t)status.st_size > limit)
        return EFBIG;
    while (bytes->length <= limit) {
        if (text_make_room(bytes, PIECE_BYTES) < PIECE_BYTES)
            return ENOMEM;
        ssize_t length = read(descriptor, bytes->data + bytes->length, PIECE_BYTES);
        if (length <= 0)
            return length ? errno : 0;
        bytes->length += (size_t)length;
        bytes->data[bytes->length] = '\0';
    }
    return EFBIG;
}

bool file_read_whole(const char *path, size_t limit, struct text *bytes, struct text *why)
{
    bytes->length = 0;
    text_add(bytes, "");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    int error = descriptor < 0 ? errno : read_to_end(descriptor, limit, bytes);
    if (descriptor >= 0)
        close(descriptor);
    if (error == EFBIG)
        text_addf(why, "larger than the limit of %zu MiB", limit >> 20);
    else if (error)
        text_add(why, strerror(error));
    return !error;
}

static const char *other_kind_of_file(const char *bytes, size_t length)
{
    if (!length)
        return "the file is empty";
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
        return "it is UTF-16; save it as UTF-8";
    if (starts_with(bytes, "\x1f\x8b") || starts_with(bytes, "\x28\xb5\x2f\xfd"))
        return "it is compressed; unpack it first";
    if (starts_with(bytes, "{\"type\":\"") && strstr(bytes, "\"pid\":"))
        return "it is a log; reports are written to WARPLINT_DIR";
    return bytes[strspn(bytes, " \t\r\n")] == '{' ? NULL : "it does not start with a JSON object";
}

static bool is_readable(json_t *report, struct text *why)
{
    int64_t format = member_int(report, NAME(format));
    char buffer[256];
    struct text fault = TEXT_IN(buffer);
    if (format < 1)
        text_addf(why, "not a warplint report: its \"format\" is %s",
                  member_known(report, NAME(format)) ? "not an integer from 1 up" : "missing");
    else if (format > REPORT_FORMAT)
        text_addf(why, "format %" PRId64 " is newer than this warplint's (%d); upgrade to read it",
                  format, REPORT_FORMAT);
    else if (!fields_check(report, report_fields, &fault))
        text_addf(why, "not a valid report: %s", buffer);
    else
        return true;
    return false;
}

json_t *reader_read(struct reader *reader, const char *path, struct text *why)
{
    if (is_unsaved_mark(path)) {
        text_add(why, "its process could not save all of its report, as when the disk is full");
        return NULL;
    }
    return file_read_whole(path, MAX_REPORT_BYTES, &reader->bytes, why) ? reader_parse(reader, why)
                                                                        : NULL;
}

json_t *reader_parse(struct reader *reader, struct text *why)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t skip = starts_with(reader->bytes.data, byte_order_mark) ? strlen(byte_order_mark) : 0;
    const char *bytes = reader->bytes.data + skip;
    size_t length = reader->bytes.length - skip;
    const char *other = other_kind_of_file(bytes, length);
    if (other) {
        text_addf(why, "not a warplint report: %s", other);
        return NULL;
    }
    json_t *report = parser_parse(&reader->parser, bytes, length, why);
    if (!report || is_readable(report, why))
        return report;
    json_decref(report);
    return NULL;
}

void reader_free(struct reader *reader)
{
    parser_forget(&reader->parser);
    text_free(&reader->bytes);
}
