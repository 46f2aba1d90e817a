#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "analysis/cli/cli.h"
#include "analysis/formats/inspection.h"
#include "analysis/formats/sarif/of_inspection.h"

enum {
    KERNEL,
    BLOCK,
    SMEM,
    ARG,
    ARCH,
    FAIL_ON,
    FORMAT,
    SOURCE_ROOT
};

struct output {
    enum severity gate;
    bool is_sarif;
    const char *source_root;
};

static bool read_block(const char *value, struct dim *block)
{
    uint32_t extents[3] = {1, 1, 1};
    const char *at = value;
    for (int axis = 0; axis < 3 && *at >= '0' && *at <= '9'; axis++) {
        char *end;
        unsigned long long extent = strtoull(at, &end, 10);
        if (!extent || extent > INT32_MAX)
            break;
        extents[axis] = (uint32_t)extent;
        *block = (struct dim){extents[0], extents[1], extents[2]};
        if (!*end)
            return true;
        if (*end != ',' && *end != 'x')
            break;
        at = end + 1;
    }
    return !fail("--block: \"%s\" is not one to three whole numbers above 0, such as 16,16", value);
}

/* "0=4096,2=33" */
static bool read_arguments(const char *value, struct known_arguments *known)
{
    for (const char *at = value; *at >= '0' && *at <= '9';) {
        char *equals;
        char *end;
        unsigned long index = strtoul(at, &equals, 10);
        if (*equals != '=' || index >= MAX_KNOWN_ARGUMENTS)
            break;
        errno = 0;
        known->values[index] = strtoll(equals + 1, &end, 10);
        known->given |= UINT64_C(1) << index;
        if (errno || end == equals + 1 || (*end && *end != ','))
            break;
        if (!*end)
            return true;
        at = end + 1;
    }
    return !fail("--arg: \"%s\" is not INDEX=VALUE, with an index from 0 to %d and a whole number, "
                 "such as 2=4096",
                 value, MAX_KNOWN_ARGUMENTS - 1);
}

static bool read_arch(const char *value, struct gpu *gpu)
{
    char buffer[256];
    struct text known = TEXT_IN(buffer);
    gpu_list_archs(&known);
    return gpu_from_arch(value, gpu) || !fail("--arch: \"%s\" is not one of %s", value, buffer);
}

static bool read_gate(const char *value, enum severity *gate)
{
    for (*gate = SEVERITY_NOTE; *gate <= SEVERITY_ERROR; ++*gate)
        if (strcasecmp(value, severity_name(*gate)) == 0)
            return true;
    return !fail("--fail-on: \"%s\" is not note, warning or error", value);
}

static bool read_format(const char *value, struct inspection_options *options,
                        struct output *output)
{
    options->json = strcasecmp(value, "json") == 0;
    output->is_sarif = strcasecmp(value, "sarif") == 0;
    if (output->is_sarif)
        options->write_row = inspection_add_origin;
    return options->json || output->is_sarif || strcasecmp(value, "text") == 0 ||
           !fail("--format: \"%s\" is not text, json or sarif", value);
}

static void show_progress(const struct inspection *inspection)
{
    static time_t shown_at;
    if (time(NULL) == shown_at)
        return;
    shown_at = time(NULL);
    (void)fprintf(stderr, "\rwarplint: %s so far, in module %d of %d",
                  word_count(inspection->listed, "kernel", "kernels").s, inspection->units_done + 1,
                  inspection->units);
}

static int conclude(const struct inspection *inspection, const struct output *output)
{
    enum severity gate = output->gate;
    const struct inspection_options *options = &inspection->options;
    if (!inspection->named && options->kernel)
        return fail("%s has no kernel named \"%s\"; without --kernel, inspect lists them all",
                    options->path, options->kernel);
    if (inspection->named && !inspection->listed)
        return fail("%s has neither machine code nor PTX that runs on %s", options->path,
                    options->gpu->name);
    struct text out = {0};
    if (output->is_sarif)
        inspection_write_sarif(&out, inspection, output->source_root);
    else
        inspection_write(&out, inspection);
    int status = print(&out, gate && inspection->gravest >= gate ? EXIT_GATE : EXIT_FINE);
    if (inspection->listed)
        return status;
    inform("%s has GPU code but no kernel that can be read, so nothing was checked; its kernels "
           "may be linked or compiled only as it runs, where `warplint run` sees them",
           options->path);
    return gate && !status ? EXIT_GATE : status;
}

static int inspect(const struct inspection_options *options, const struct output *output)
{
    char reason[512];
    struct text why = TEXT_IN(reason);
    struct inspection inspection = {*options};
    struct binary binary;
    int status;
    bool was_read =
        binary_open(&binary, options->path, &why) && inspection_run(&inspection, &binary, &why);
    if (options->show_progress)
        (void)fputs("\r\033[K", stderr);
    if (!was_read)
        status = fail("cannot read %s: %s", options->path, reason);
    else if (!binary.units.count)
        status = fail("%s holds no GPU code; its kernels may be in a library that it loads",
                      options->path);
    else
        status = conclude(&inspection, output);
    inspection_free(&inspection);
    binary_close(&binary);
    return status;
}

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count != 1)
        return fail("inspect takes one file");
    const char *const *values = arguments->values;
    struct gpu gpu;
    struct inspection_options options = {.path = arguments->operands[0],
                                         .kernel = values[KERNEL],
                                         .has_block = values[BLOCK],
                                         .write_row = inspection_add_row,
                                         .show_progress =
                                             isatty(STDERR_FILENO) ? show_progress : NULL,
                                         .gpu = values[ARCH] ? &gpu : NULL};
    struct output output = {SEVERITY_NONE};
    int shared = 0;
    if ((values[SMEM] || values[ARG]) && !values[BLOCK])
        return fail("--%s needs --block", values[SMEM] ? "smem" : "arg");
    if ((values[BLOCK] && !read_block(values[BLOCK], &options.block)) ||
        (values[ARG] && !read_arguments(values[ARG], &options.arguments)) ||
        (values[ARCH] && !read_arch(values[ARCH], &gpu)) ||
        (values[FAIL_ON] && !read_gate(values[FAIL_ON], &output.gate)) ||
        !option_number(arguments, SMEM, 0, INT32_MAX, &shared) ||
        (values[FORMAT] && !read_format(values[FORMAT], &options, &output)) ||
        !option_folder(arguments, SOURCE_ROOT, &output.source_root))
        return EXIT_USAGE;
    options.dynamic_shared = (uint32_t)shared;
    return inspect(&options, &output);
}

COMMAND(inspect) = {
    .name = "inspect",
    .place = {GROUP_TRY, 20},
    .examples = {{"./app", "list and lint all kernels of a program"},
                 {"kernels.ptx --kernel 'gather*' --block 256",
                  "check some kernels for a launch with 256 threads a block"}},
    .operands = "FILE",
    .summary = "list and lint the kernels of a binary or PTX file, with no GPU",
    .run = run,
    .options =
        {
            [KERNEL] = {"kernel", "NAME", "only this kernel: a name, a symbol or a glob"},
            [BLOCK] = {"block", "X,Y,Z", "check the launch, branches and accesses for it"},
            [SMEM] = {"smem", "BYTES", "dynamic shared memory (0); opt-in is assumed"},
            [ARG] = {"arg", "INDEX=VALUE", "an integer argument, counted from 0; may be repeated",
                     .repeats = true},
            [ARCH] = {"arch", "ARCH", "the GPU to judge for (each kernel's newest)"},
            [FAIL_ON] = {"fail-on", "SEVERITY",
                         "exit 1 on a finding this grave, or if there is no kernel"},
            [FORMAT] = {"format", "FORMAT", "text (the default), json or sarif", "text json sarif"},
            [SOURCE_ROOT] = SOURCE_ROOT_OPTION,
        },
};
