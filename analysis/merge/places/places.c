#include "analysis/merge/places/places.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "analysis/base/demangle.h"
#include "analysis/merge/places/tail_calls.h"
#include "analysis/report/fields.h"
#include "analysis/run/kernels/owners.h"

/* Code that stands between the user's line and the driver. Each list is of globs. */
static const char *const passing_sources[] = {
    "/usr/include/*",
    "/usr/lib/*",
    "/usr/local/cuda*",
    "*/targets/*-linux/include/*",
    "*/include/c++/*",
    "*/include/crt/*",
    "*/include/cccl/*",
    "*/include/thrust/*",
    "*/include/cub/*",
    "*/cuda_runtime*.h",
    "*/site-packages/*",
    "*/dist-packages/*",
    "*tmpxft_*",
    "*.cudafe1.*",
    "",
    NULL,
};
static const char *const passing_functions[] = {
    "*__device_stub_*",     "libcudart_static_*", "__cuda*", "cuda[A-Z]*", "_ZL*cudaLaunch*",
    "_Z*cudaLaunchKernel*", "_ZN6cudart*",        "_start",  NULL,
};

static bool is_among(const char *name, const char *const *globs)
{
    while (*globs && fnmatch(*globs, name, 0) != 0)
        globs++;
    return *globs;
}

#define STUB_PREFIX "__device_stub_"
#define LOST_LINE                                                                                \
    "the call ends its function, which the optimiser has left off the stack; build with -g and " \
    "-Xcompiler -fno-optimize-sibling-calls"

struct search {
    struct binaries *binaries;
    json_t *site;
    struct text kernel; /* its name, if it is known */
    bool behind_stub;   /* the last frame was the stub through which <<<...>>> launches */
};

static void set_kernel(struct search *search, const char *symbol)
{
    search->kernel.length = 0;
    name_demangle(&search->kernel, symbol);
    or_exit(search->kernel.data);
}

/* A finding about streams or the process names no kernel, but the stub's name holds its symbol. */
static bool learn_from_stub(struct search *search, const char *symbol)
{
    if (!strstr(symbol, STUB_PREFIX "_Z"))
        return false;
    struct text name = {0};
    name_demangle(&name, symbol);
    const char *stub = strstr(or_exit(name.data), STUB_PREFIX "_Z");
    if (stub && !search->kernel.length) {
        name.data[stub - name.data + (ptrdiff_t)strcspn(stub, "(. ")] = '\0';
        set_kernel(search, stub + strlen(STUB_PREFIX));
    }
    text_free(&name);
    return true;
}

/* "gather" is the last part of ns::gather<float>, and of ns::gather<int>. */
static bool is_last_part(const char *function, const char *name)
{
    size_t length = strcspn(function, "<");
    size_t end = strcspn(name, "<");
    return length && length <= end && strncmp(name + end - length, function, length) == 0 &&
           (length == end || name[end - length - 1] == ':');
}

static bool is_kernel(const struct search *search, const char *symbol)
{
    struct text name = {0};
    name_demangle(&name, symbol);
    bool same = *symbol && strcmp(or_exit(name.data), search->kernel.data) == 0;
    text_free(&name);
    return same;
}

/* nvcc gives a kernel a host function of the same name, whose line is that of the definition. */
static bool is_kernel_stub(const struct search *search, const json_t *line)
{
    const char *symbol = member_string(line, NAME(symbol));
    /* Static functions have no symbol here, and C's have no other name. */
    return *symbol ? is_kernel(search, symbol)
                   : is_last_part(member_string(line, NAME(function)), search->kernel.data);
}

/* The innermost of the frame's lines that is the user's, or NULL. */
static const json_t *users_line(struct search *search, const json_t *frame)
{
    const json_t *lines = binaries_lines(search->binaries, frame);
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line) {
        learn_from_stub(search, member_string(line, NAME(function)));
        if (!is_among(member_string(line, NAME(file)), passing_sources) &&
            member_int(line, NAME(line)) &&
            !is_among(member_string(line, NAME(function)), passing_functions) &&
            !is_kernel_stub(search, line))
            return line;
    }
    return NULL;
}

static bool is_users_function(const struct search *search, const json_t *frame)
{
    const char *symbol = binaries_symbol(search->binaries, frame);
    return *symbol && !is_among(symbol, passing_functions) && !is_kernel(search, symbol);
}

static bool take_line(const struct search *search, const json_t *line)
{
    if (line) {
        set_string(search->site, "source_file", member_string(line, NAME(file)));
        if (member_known(line, "folder"))
            set_string(search->site, "source_folder", member_string(line, "folder"));
        set_int(search->site, "source_line", member_int(line, NAME(line)));
    }
    return line;
}

static void take_function(const struct search *search, const json_t *frame)
{
    struct text name = {0};
    name_demangle(&name, binaries_symbol(search->binaries, frame));
    set_string(search->site, "function", name.data);
    set_string(search->site, "function_library", member_string(frame, NAME(library)));
    text_free(&name);
}

/* NULL unless every way leads through the same line of the user's. */
static const json_t *only_line(struct search *search, const json_t *ways)
{
    const json_t *only = NULL;
    size_t i;
    json_t *way;
    json_array_foreach (ways, i, way) {
        const json_t *line = NULL;
        for (size_t jump = 0; !line && jump < json_array_size(way); jump++)
            line = users_line(search, json_array_get(way, jump));
        if (!line || (only && !json_equal(only, line)))
            return NULL;
        only = line;
    }
    return only;
}

/* Without lines, a function may be a static library's, unless it jumps into a stub. */
static bool made_the_call(struct search *search, const json_t *callee)
{
    return json_array_size(binaries_lines(search->binaries, callee))
               ? users_line(search, callee) != NULL
               : search->behind_stub && is_users_function(search, callee);
}

/* Returns true if the call was made in a function that is missing from the stack. */
static bool take_skipped(struct search *search, const json_t *frame, const json_t *inner)
{
    struct skipped skipped =
        skipped_between(search->binaries, frame, inner, member_string(search->site, NAME(call)));
    bool taken = take_line(search, only_line(search, skipped.ways));
    if (!taken && skipped.callee && made_the_call(search, skipped.callee)) {
        take_function(search, skipped.callee);
        set_string(search->site, "unresolved", LOST_LINE);
        taken = true;
    }
    skipped_free(&skipped);
    return taken;
}

/*
 * Every <<<...>>> first pushes its configuration. Of a function that does not list its calls, all
 * that can be told is whether nvcc compiled it as CUDA.
 */
static bool can_launch(const struct search *search, const json_t *frame)
{
    const json_t *calls = binaries_calls(search->binaries, frame);
    size_t i;
    json_t *call;
    json_array_foreach (calls, i, call)
        if (strstr(member_string(call, "callee"), "cudaPushCallConfiguration"))
            return true;
    const json_t *first = json_array_get(binaries_lines(search->binaries, frame), 0);
    return !json_array_size(calls) &&
           fnmatch("*.cu*", base_name(member_string(first, "unit")), 0) == 0;
}

/* Returns true once the search is over, with or without a line. */
static bool look_at_frame(struct search *search, const json_t *frame, const json_t *inner)
{
    /* The line may be in a file that cannot be trusted, and a later one would mislead. */
    if (binaries_problem(search->binaries, frame)) {
        set_string(search->site, "unresolved", binaries_problem(search->binaries, frame));
        return true;
    }
    /* Beside a Python line, only another line is worth reading a framework's symbols for. */
    if (member_known(search->site, NAME(python_file)) &&
        !json_array_size(binaries_lines(search->binaries, frame))) {
        search->behind_stub = false;
        return false;
    }
    if (take_skipped(search, frame, inner))
        return true;
    const json_t *line = users_line(search, frame);
    if (line && search->behind_stub && !can_launch(search, frame)) {
        set_string(search->site, "unresolved", LOST_LINE);
        return true;
    }
    search->behind_stub = learn_from_stub(search, binaries_symbol(search->binaries, frame));
    return take_line(search, line);
}

static bool find_line(struct search *search)
{
    const json_t *inner = NULL;
    size_t i;
    json_t *frame;
    json_array_foreach (json_object_get(search->site, NAME(frames)), i, frame) {
        bool vendors = !is_users_library(member_string(frame, NAME(library)));
        if (!vendors && look_at_frame(search, frame, inner))
            return true;
        inner = vendors ? NULL : frame;
    }
    return false;
}

static void find_function(const struct search *search)
{
    size_t i;
    json_t *frame;
    json_array_foreach (json_object_get(search->site, NAME(frames)), i, frame) {
        if (is_users_library(member_string(frame, NAME(library))) &&
            is_users_function(search, frame)) {
            take_function(search, frame);
            return;
        }
    }
}

static void describe(json_t *site)
{
    struct text place = {0};
    if (member_known(site, NAME(python_file)))
        text_addf(&place, "%s:%" PRId64, member_string(site, NAME(python_file)),
                  member_int(site, NAME(python_line)));
    else if (member_known(site, NAME(source_file)))
        text_addf(&place, "%s:%" PRId64, member_string(site, NAME(source_file)),
                  member_int(site, NAME(source_line)));
    else if (member_known(site, NAME(function)))
        text_addf(&place, "%s in %s", member_string(site, NAME(function)),
                  base_name(member_string(site, NAME(function_library))));
    else
        text_add(&place, base_name(member_string(site, NAME(library))));
    set_string(site, "place", place.data);
    text_free(&place);
}

void place_resolve(struct binaries *binaries, json_t *row, const char *key)
{
    if (!member_known(row, key))
        return;
    /* The parser shares sites between rows. */
    json_t *site = json_copy(json_object_get(row, key));
    json_object_set_new(row, key, site);
    /* A merged report keeps the answers from when its binaries were there to ask. */
    if (!member_known(site, NAME(source_file)) && !member_known(site, NAME(function))) {
        struct search search = {binaries, site};
        set_kernel(&search, member_string(row, NAME(symbol)));
        json_object_del(site, "unresolved");
        if (!find_line(&search) && !member_known(site, NAME(python_file)))
            find_function(&search);
        text_free(&search.kernel);
    }
    describe(site);
}

static json_t *frame_words(const char *symbol, const char *file, int64_t line)
{
    struct text words = {0};
    name_demangle(&words, *symbol ? symbol : "?");
    text_addf(&words, line ? " (%s:%" PRId64 ")" : " (%s)", file, line);
    json_t *string = value_string(or_exit(words.data));
    text_free(&words);
    return string;
}

void place_resolve_frame(struct binaries *binaries, json_t *frame)
{
    if (!member_known(frame, NAME(library)) || member_known(frame, NAME(lines)) ||
        binaries_problem(binaries, frame))
        return;
    const char *library = member_string(frame, NAME(library));
    const json_t *lines = is_users_library(library) ? binaries_lines(binaries, frame) : NULL;
    json_t *words = member_array(frame, NAME(lines));
    for (size_t i = json_array_size(lines); i-- > 0;) {
        const json_t *line = json_array_get(lines, i);
        json_array_append_new(words, frame_words(member_string(line, NAME(function)),
                                                 member_string(line, NAME(file)),
                                                 member_int(line, NAME(line))));
    }
    if (!json_array_size(words))
        json_array_append_new(words,
                              frame_words(binaries_symbol(binaries, frame), base_name(library), 0));
}

void place_add_key(struct text *key, const json_t *site)
{
    text_addf(key, "%s %s", member_string(site, NAME(call)), member_string(site, NAME(place)));
    if (member_known(site, NAME(python_file)) || member_known(site, NAME(source_file)))
        return;
    text_addf(key, " %" PRId64, member_int(site, NAME(offset)));
    size_t i;
    json_t *frame;
    json_array_foreach (json_object_get(site, NAME(frames)), i, frame)
        if (is_users_library(member_string(frame, NAME(library))))
            text_addf(key, " %" PRId64, member_int(frame, NAME(offset)));
}
