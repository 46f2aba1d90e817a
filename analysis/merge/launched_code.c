#include "analysis/merge/launched_code.h"

#include <limits.h>
#include <stdlib.h>

#include "analysis/code/listing.h"
#include "analysis/merge/places/binaries.h"
#include "analysis/merge/times.h"
#include "analysis/report/fields.h"

enum {
    /* A kernel that was autotuned over more shapes has its first ones analysed. */
    MAX_BLOCK_SHAPES = 64,
    /* Unpacked PTX beyond this is dropped, and unpacked again if it is wanted again. */
    MAX_CACHED_BYTES = 256 << 20,
};

struct file {
    char *path;
    struct binary binary;
    char problem[256]; /* empty if it was read */
    struct ptx *ptx;   /* by code */
};

/* Every rank of a job reports the same launches. */
struct memo {
    struct memo_key {
        const void *code; /* the kernel's PTX */
        struct dim block, grid;
        struct known_arguments arguments[EXAMPLES];
        int gpu, is_timed;
    } * key;
    struct code_result *result;
};

struct launched {
    const char *binaries;
    LIST_OF(struct file) files;
    struct names file_numbers;
    LIST_OF(struct memo) memos;
    struct names memo_numbers;
    uint64_t cached_bytes;
};

struct wanted {
    struct span symbol;
    int gpu;
    bool is_timed;
    const struct ptx_module *module;
    const struct ptx_function *function;
};

struct launched *launched_open(const char *binaries)
{
    struct launched *launched = ZEROED(struct launched, 1);
    launched->binaries = binaries;
    return launched;
}

static void drop_cache(struct launched *launched)
{
    for (int i = 0; i < launched->files.count; i++)
        for (int code = 0; code < launched->files.items[i].binary.codes.count; code++)
            ptx_free(&launched->files.items[i].ptx[code]);
    for (int i = 0; i < launched->memos.count; i++) {
        free(launched->memos.items[i].key);
        code_result_free(launched->memos.items[i].result);
        free(launched->memos.items[i].result);
    }
    names_free(&launched->memo_numbers);
    launched->memos.count = 0;
    launched->cached_bytes = 0;
}

void launched_close(struct launched *launched)
{
    if (!launched)
        return;
    drop_cache(launched);
    for (int i = 0; i < launched->files.count; i++) {
        binary_close(&launched->files.items[i].binary);
        free(launched->files.items[i].path);
        free(launched->files.items[i].ptx);
    }
    names_free(&launched->file_numbers);
    free(launched->files.items);
    free(launched->memos.items);
    free(launched);
}

static const char *string_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static struct file *file_at(struct launched *launched, const char *path, struct text *why)
{
    int number = names_find(&launched->file_numbers, 0, span_of(path));
    if (number < 0) {
        struct file file = {copy_of(path, strlen(path))};
        struct text problem = TEXT_IN(file.problem);
        if (!binary_open(&file.binary, path, &problem))
            binary_close(&file.binary);
        file.ptx = ZEROED(struct ptx, file.binary.codes.count);
        number = APPEND(launched->files, file);
        names_set(&launched->file_numbers, 0, span_of(file.path), number);
    }
    struct file *file = &launched->files.items[number];
    if (!file->problem[0])
        return file;
    text_addf(why, "cannot read %s: %s", path, file->problem);
    return NULL;
}

static bool find_in_unit(struct launched *launched, struct file *file, const struct unit *unit,
                         struct wanted *wanted, struct text *why)
{
    const struct code *code = unit_ptx(&file->binary, unit, wanted->gpu);
    if (!code)
        return false;
    struct ptx *ptx = &file->ptx[code - file->binary.codes.items];
    if (!ptx->text) {
        if (launched->cached_bytes > MAX_CACHED_BYTES)
            drop_cache(launched);
        if (!ptx_load(ptx, code, why)) {
            ptx_free(ptx);
            return false;
        }
        launched->cached_bytes += ptx->module.text.length;
    }
    wanted->module = &ptx->module;
    wanted->function = module_function(&ptx->module, wanted->symbol);
    return wanted->function;
}

/* With relocatable device code the unit that was loaded has no PTX, but its parts' units do. */
static bool find_in_file(struct launched *launched, struct file *file, const json_t *image,
                         struct wanted *wanted, struct text *why)
{
    const struct binary *binary = &file->binary;
    const struct unit *loaded = NULL;
    for (int i = 0; image && i < binary->units.count; i++)
        if (binary->units.items[i].offset == member_count(image, NAME(offset)))
            loaded = &binary->units.items[i];
    if (loaded && find_in_unit(launched, file, loaded, wanted, why))
        return true;
    if (loaded && loaded->build.has_ptx)
        return false;
    for (int i = 0; i < binary->units.count && !why->length; i++)
        if ((!loaded || binary->units.items[i].relocatable) &&
            find_in_unit(launched, file, &binary->units.items[i], wanted, why))
            return true;
    return false;
}

static struct file *file_as_run(struct launched *launched, const char *path, const char *build_id,
                                struct text *why)
{
    struct file *file = file_at(launched, path, why);
    if (!file || !build_id || strcmp(build_id, file->binary.build_id) == 0)
        return file;
    text_addf(why, "%s has been rebuilt since the run", path);
    return NULL;
}

/* Only a build ID can tell that a file of the same name is the one that ran. */
static struct file *file_or_its_copy(struct launched *launched, const char *path,
                                     const char *build_id, struct text *why)
{
    struct file *file = file_as_run(launched, path, build_id, why);
    char buffer[PATH_MAX];
    struct text copy = TEXT_IN(buffer);
    if (file || !build_id || !binaries_find_copy(launched->binaries, path, &copy))
        return file;
    *why = text_in(why->data, why->capacity);
    return file_as_run(launched, buffer, build_id, why);
}

static struct file *file_of(struct launched *launched, const json_t *kernel, const char *folder,
                            struct text *why)
{
    const json_t *image = json_object_get(kernel, NAME(image));
    const char *copy = string_in(image, "copy");
    const char *path = image ? string_in(image, "path")
                             : string_in(json_object_get(kernel, NAME(site)), "library");
    char beside[PATH_MAX];
    struct text joined = TEXT_IN(beside);
    if (copy && !strchr(copy, '/')) {
        text_addf(&joined, "%s/%s", folder, copy);
        path = beside;
    }
    if (!path) {
        const char *lost = string_in(image, "lost");
        text_add(why, lost ? lost : "the report does not say where its code is");
        return NULL;
    }
    return file_or_its_copy(launched, path, string_in(image, "build_id"), why);
}

struct shape_use {
    struct dim block, first_grid;
    uint64_t launches; /* those in graphs included */
    struct dim grid;   /* all 0 if it varied */
    json_t *busiest;   /* of its configurations with examples, that with the most blocks in all */
    double most_blocks;
};

static void read_example(struct known_arguments *known, const json_t *example)
{
    size_t i;
    json_t *argument;
    known->grid = member_dim(example, NAME(grid));
    json_array_foreach (json_object_get(example, NAME(arguments)), i, argument) {
        uint64_t index = member_count(argument, NAME(index));
        if (index >= MAX_KNOWN_ARGUMENTS)
            continue;
        known->given |= UINT64_C(1) << index;
        known->values[index] = member_int(argument, NAME(value));
    }
}

/* Filled in place, since its bytes are the key, padding and all. */
static struct memo_key *new_key(const struct wanted *wanted, const struct shape_use *shape)
{
    struct memo_key *key = ZEROED(struct memo_key, 1);
    const json_t *examples = json_object_get(shape->busiest, NAME(examples));
    key->code = wanted->function->body.at;
    key->block = shape->block;
    key->grid = shape->grid;
    key->gpu = wanted->gpu;
    key->is_timed = wanted->is_timed;
    for (size_t i = 0; i < EXAMPLES; i++)
        read_example(&key->arguments[i],
                     json_array_get(examples, i < json_array_size(examples) ? i : 0));
    return key;
}

static const struct code_result *result_for(struct launched *launched, const struct wanted *wanted,
                                            const struct shape_use *shape, struct text *why)
{
    struct memo_key *key = new_key(wanted, shape);
    struct span bytes = {(char *)key, sizeof(*key)};
    int number = names_find(&launched->memo_numbers, 0, bytes);
    if (number >= 0) {
        free(key);
        return launched->memos.items[number].result;
    }
    struct memo memo = {key, ZEROED(struct code_result, 1)};
    number = APPEND(launched->memos, memo);
    struct code_launch launch = {
        key->block, key->grid,    key->arguments[EXAMPLE_LARGEST], &key->arguments[EXAMPLE_OTHER],
        key->gpu,   key->is_timed};
    if (!check_code(memo.result, wanted->module, wanted->function, &launch, why))
        return NULL;
    launched->cached_bytes += sizeof(memo) + sizeof(*key) +
                              (size_t)memo.result->findings.capacity * sizeof(struct finding);
    names_set(&launched->memo_numbers, 0, bytes, number);
    return memo.result;
}

static void add_use(struct shape_use *shape, json_t *configuration)
{
    uint64_t launches = member_count(configuration, NAME(launches)) +
                        member_count(configuration, NAME(graph_launches));
    double blocks = (double)launches * member_real(configuration, NAME(max_blocks));
    shape->launches += launches;
    if (blocks >= shape->most_blocks && member_known(configuration, NAME(examples))) {
        shape->most_blocks = blocks;
        shape->busiest = configuration;
    }
}

static int gather_shapes(const json_t *kernel, struct shape_use shapes[MAX_BLOCK_SHAPES],
                         struct text *why)
{
    int count = 0;
    const json_t *configurations = json_object_get(kernel, NAME(configurations));
    for (size_t i = 0; i < json_array_size(configurations); i++) {
        json_t *one = json_array_get(configurations, i);
        struct dim block = member_dim(one, NAME(block));
        int at = 0;
        while (at < count && memcmp(&shapes[at].block, &block, sizeof(block)) != 0)
            at++;
        if (at == MAX_BLOCK_SHAPES) {
            if (!why->length)
                text_addf(why, "it was launched with over %d block shapes", MAX_BLOCK_SHAPES);
            continue;
        }
        bool steady = at == count &&
                      member_count(one, NAME(min_blocks)) == member_count(one, NAME(max_blocks));
        if (at == count)
            shapes[count++] = (struct shape_use){block, member_dim(one, NAME(grid))};
        shapes[at].grid = steady ? member_dim(one, NAME(grid)) : (struct dim){0};
        add_use(&shapes[at], one);
    }
    return count;
}

static void put_excess(json_t *configuration, const traffic_list *rows)
{
    struct request_totals global = traffic_in(rows, SPACE_GLOBAL);
    struct request_totals shared = traffic_in(rows, SPACE_SHARED);
    double all = 0;
    double unknown = 0;
    for (int i = 0; i < rows->count; i++) {
        all += rows->items[i].totals.requests;
        unknown += rows->items[i].dependence ? rows->items[i].totals.requests : 0;
    }
    if (global.fewest > 0)
        json_object_set_new(configuration, "global_excess", json_real(excess_of(&global)));
    if (shared.fewest > 0)
        json_object_set_new(configuration, "shared_excess", json_real(excess_of(&shared)));
    if (unknown > 0)
        json_object_set_new(configuration, "unknown_accesses", json_real(unknown / all));
}

static void analyse_shapes(struct launched *launched, const json_t *kernel,
                           const struct wanted *wanted, struct launched_result *result)
{
    struct shape_use shapes[MAX_BLOCK_SHAPES];
    struct text why = TEXT_IN(result->not_analysed);
    int count = gather_shapes(kernel, shapes, &why);
    for (struct shape_use *shape = shapes; shape < shapes + count; shape++) {
        char reason[256];
        struct text own = TEXT_IN(reason);
        const struct code_result *code = result_for(launched, wanted, shape, &own);
        if (!code && !why.length)
            text_add(&why, reason);
        if (code && !code->has_traffic && !why.length)
            text_addf(&why, "following its accesses takes over the limit of %d steps", MAX_STEPS);
        if (code && shape->busiest)
            put_excess(shape->busiest, &code->traffic);
        for (int i = 0; code && i < code->findings.count; i++) {
            struct finding finding = code->findings.items[i];
            finding.count = shape->launches;
            finding.subject.grid = shape->first_grid;
            finding.subject.block = shape->block;
            finding_list_add(&result->findings, &finding);
        }
    }
}

struct launched_result launched_analyse(struct launched *launched, const json_t *kernel,
                                        const char *folder)
{
    struct launched_result result = {0};
    struct text why = TEXT_IN(result.not_analysed);
    const json_t *image = json_object_get(kernel, NAME(image));
    const char *symbol = string_in(kernel, "symbol");
    struct wanted wanted = {span_of(symbol ? symbol : ""),
                            (int)(member_count(image, NAME(sm)) & 0xffff), kernel_is_timed(kernel)};
    struct file *file = file_of(launched, kernel, folder, &why);
    if (file && find_in_file(launched, file, image, &wanted, &why))
        analyse_shapes(launched, kernel, &wanted, &result);
    else if (!why.length)
        text_add(&why, NO_PTX);
    return result;
}
