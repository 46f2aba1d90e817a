#include "analysis/formats/source/files.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/merge/read.h"

enum {
    MAX_SOURCE_BYTES = 4 << 20
};

/* A report can name any file, and its page is passed on. So only what looks like code is read. */
#define SOURCE_NAMES \
    "*.@(py|pyx|pxi|c|cc|cpp|cxx|c++|cu|cuh|h|hh|hpp|hxx|inl|inc|ipp|tpp|f|f90|cuf|rs|go|jl|zig)"

static char *real_path_of(const char *folder, const char *name)
{
    struct text joined = {0};
    text_addf(&joined, "%s/%s", folder, name);
    char *path = realpath(or_exit(joined.data), NULL);
    text_free(&joined);
    return path;
}

/* In a worktree or a submodule, .git is a file. */
static void climb_to_repository(char *folder)
{
    struct text marker = {0};
    for (const char *end = strchr(folder, '\0'); end;
         end = memrchr(folder, '/', (size_t)(end - folder))) {
        marker.length = 0;
        text_addf(&marker, "%.*s/.git", (int)(end - folder), folder);
        if (access(or_exit(marker.data), F_OK) == 0) {
            folder[end - folder] = '\0';
            break;
        }
    }
    text_free(&marker);
}

struct sources sources_open(const char *root)
{
    struct sources sources = {realpath(root ? root : ".", NULL), root};
    if (sources.root && !root)
        climb_to_repository(sources.root);
    if (sources.root && strcmp(sources.root, "/") == 0)
        *sources.root = '\0';
    return sources;
}

void sources_close(struct sources *sources)
{
    struct source *source = sources->table;
    HASH_CLEAR(hh, sources->table);
    for (struct source *next; source; source = next) {
        next = source->hh.next;
        free(source->recorded);
        free(source->path);
        text_free(&source->bytes);
        free(source->lines.items);
        free(source);
    }
    free(sources->root);
}

/* NULL if it is outside the repository. */
static const char *within(const struct sources *sources, const char *path)
{
    const char *root = sources->root;
    return path && root && starts_with(path, root) && path[strlen(root)] == '/'
               ? path + strlen(root) + 1
               : NULL;
}

/* Takes `path`, and gives it back if it is a plain file's. To open a pipe would block for ever. */
static char *if_regular(char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

/*
 * /app/model/net.py, in a container, is the checkout's model/net.py. But the utils.py of an
 * installed package is not the checkout's utils.py.
 */
static char *with_longest_ending(const struct sources *sources, const char *recorded)
{
    const char *package = strstr(recorded, "-packages/");
    for (const char *rest = recorded; rest && sources->root; rest = strchr(rest + 1, '/')) {
        char *path = if_regular(real_path_of(sources->root, rest));
        if (within(sources, path))
            return path;
        free(path);
        if (package && rest > package)
            break;
    }
    return NULL;
}

static bool read_bytes(const char *path, struct text *bytes)
{
    struct text why = {0};
    bool was_read = file_read_whole(path, MAX_SOURCE_BYTES, bytes, &why);
    text_free(&why);
    return was_read;
}

static bool are_alike(const char *path, const char *other)
{
    struct text a = {0};
    struct text b = {0};
    bool alike = read_bytes(path, &a) && read_bytes(other, &b) &&
                 span_equal((struct span){a.data, a.length}, (struct span){b.data, b.length});
    text_free(&a);
    text_free(&b);
    return alike;
}

/* A file that ran from outside the repository stands for one inside only if it is a copy. */
static char *locate(const struct sources *sources, const char *recorded)
{
    char *named = if_regular(realpath(recorded, NULL));
    if (within(sources, named))
        return named;
    char *guess = with_longest_ending(sources, recorded);
    bool takes_named = named && !sources->is_confined && !(guess && are_alike(named, guess));
    free(takes_named ? guess : named);
    return takes_named ? named : guess;
}

struct source *source_find(struct sources *sources, const char *recorded)
{
    struct source *source;
    HASH_FIND(hh, sources->table, recorded, (unsigned)strlen(recorded), source);
    if (source)
        return source;
    source = ZEROED(struct source, 1);
    source->recorded = copy_of(recorded, strlen(recorded));
    source->path = *recorded ? locate(sources, recorded) : NULL;
    source->relative = within(sources, source->path);
    HASH_ADD_KEYPTR(hh, sources->table, source->recorded, (unsigned)strlen(recorded), source);
    or_exit(source->hh.tbl);
    return source;
}

static void split_lines(struct source *source)
{
    for (const char *at = source->bytes.data; *at;) {
        size_t length = strcspn(at, "\r\n");
        APPEND(source->lines, (struct span){at, length});
        at += length;
        at += starts_with(at, "\r\n") ? 2 : *at != '\0';
    }
}

static const char *load(struct source *source)
{
    struct stat status = {0};
    if (stat(source->path, &status) == 0 && status.st_size > MAX_SOURCE_BYTES)
        return "the file is larger than 4 MiB";
    source->modified = (uint64_t)status.st_mtime;
    if (!read_bytes(source->path, &source->bytes))
        return "the file cannot be read";
    if (fnmatch(SOURCE_NAMES, source->path, FNM_EXTMATCH | FNM_CASEFOLD) != 0 &&
        !starts_with(source->bytes.data, "#!"))
        return "the file is not named like source code";
    if (strlen(source->bytes.data) < source->bytes.length)
        return "the file is not text, or is UTF-16";
    split_lines(source);
    return NULL;
}

bool source_read(struct source *source, uint64_t line)
{
    if (source->path && !source->was_read && (source->problem = load(source)))
        text_free(&source->bytes);
    source->was_read = true;
    return line && line <= (uint64_t)source->lines.count;
}
