#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/base/json.h"
#include "analysis/cli/cli.h"
#include "analysis/gpu/delays.h"
#include "analysis/gpu/replay.h"
#include "analysis/report/log_text.h"

enum {
    CONNECTIONS,
    COPY_CONNECTIONS,
    FORMAT
};

enum {
    LONGEST_LINE = 4096,
    MOST_LINES = 20000000,
};

/* Line N of the file is lines[N - 1], and its tag is N. */
struct script {
    const char *path;
    struct script_line *lines;
    size_t count, capacity;
};

static const char *add_line(struct script *script, const char *text, size_t length)
{
    if (length == LONGEST_LINE)
        return "the line is too long";
    if (script->count == MOST_LINES)
        return "the script has too many lines";
    if (script->count == script->capacity) {
        size_t capacity = script->capacity * 2 + 1024;
        struct script_line *lines = realloc(script->lines, capacity * sizeof(*lines));
        if (!lines)
            return "out of memory";
        script->lines = lines;
        script->capacity = capacity;
    }
    const char *cause = script_parse(text, length, &script->lines[script->count]);
    script->count += !cause;
    return cause;
}

/* Any of the three line ends reads as a newline. */
static int next_byte(FILE *file)
{
    int c = getc_unlocked(file);
    if (c == '\r' && (c = getc_unlocked(file)) != '\n') {
        (void)ungetc(c, file);
        return '\n';
    }
    return c;
}

static int read_script(struct script *script)
{
    FILE *file = strcmp(script->path, "-") == 0 ? stdin : fopen(script->path, "r");
    if (!file)
        return fail("%s: %s", script->path, strerror(errno));
    const char *cause = NULL;
    char text[LONGEST_LINE];
    for (int c = 0; c != EOF && !cause;) {
        size_t length = 0;
        while (length < sizeof(text) && (c = next_byte(file)) != EOF && c != '\n')
            text[length++] = (char)c;
        cause = ferror(file) ? strerror(errno) : add_line(script, text, length);
    }
    (void)fclose(file);
    return cause ? fail("%s: line %zu: %s", script->path, script->count + 1, cause) : EXIT_FINE;
}

static void describe(const void *subject, uint64_t tag, struct text *out)
{
    const struct script_line *line = &((const struct script *)subject)->lines[tag - 1];
    text_addf(out, "%s on stream %" PRId64 " (line %" PRIu64 ")", stream_op_words(line->op),
              line->stream, tag);
}

static void add_kernel(struct text *out, bool json, const struct script_line *line, size_t number,
                       const struct timeline_result *result)
{
    if (!json) {
        text_addf(out, "%8zu %8" PRId64 " %10d %10.0f %10.0f %10.0f\n", number, line->stream,
                  result->channel, result->start_us, result->end_us, result->held_us);
        return;
    }
    json_open_object(out, NULL);
    text_addf(out, "\"stream\":%" PRId64, line->stream);
    json_put_int(out, "connection", result->channel);
    json_put_count(out, "line", number);
    json_put_decimal(out, "start_us", result->start_us, 0);
    json_put_decimal(out, "end_us", result->end_us, 0);
    json_put_decimal(out, "held_us", result->held_us, 0);
    json_close_object(out);
}

static int play(struct replay *replay, struct stream_case *one, bool json, struct text *out)
{
    for (size_t i = 0; i < one->line_count; i++) {
        const struct script_line *line = &one->lines[i];
        struct timeline_result result;
        const char *cause = replay_line(replay, line, i + 1, &result);
        if (cause)
            return fail("%s: line %zu: %s", ((const struct script *)one->subject)->path, i + 1,
                        cause);
        delays_add(one->delays, i + 1, line->stream == SCRIPT_LEGACY_STREAM, &result, 0);
        if (line->call == SCRIPT_ENQUEUE && line->op == OP_KERNEL)
            add_kernel(out, json, line, i + 1, &result);
    }
    return EXIT_FINE;
}

static void add_findings(struct text *out, const struct stream_case *one, bool json)
{
    const struct rule_options defaults = {0};
    struct finding finding;
    FOR_EACH_RULE (rule) {
        if (!RULE_FINDS(&defaults, rule, window, one, &finding))
            continue;
        if (json) {
            json_open_object(out, NULL);
            json_add_finding(out, &finding);
            json_close_object(out);
        } else {
            text_write_finding(out, &finding);
        }
    }
}

static int predict(struct stream_case *one, bool json)
{
    struct replay *replay = replay_new(one->connections, one->copy_connections);
    if (!replay)
        return fail("out of memory");
    struct text out = {0};
    text_add(&out, json ? "{\"kernels\":["
                        : "    line   stream connection   start_us     end_us    held_us\n");
    int status = play(replay, one, json, &out);
    double total_us = replay_total_us(replay);
    replay_free(replay);
    if (status != EXIT_FINE) {
        text_free(&out);
        return status;
    }
    if (json)
        text_addf(&out, "],\"connections\":%d,\"predicted_us\":%.0f,\"findings\":[",
                  one->connections, total_us);
    else
        text_addf(&out, "%.0f us in all (modelled)\n", total_us);
    add_findings(&out, one, json);
    text_add(&out, json ? "]}\n" : "");
    return print(&out, EXIT_FINE);
}

static int run(const struct arguments *arguments)
{
    int count = DEFAULT_CONNECTIONS;
    int copy_count = 0;
    bool json = false;
    if (!option_number(arguments, CONNECTIONS, 1, MAX_CONNECTIONS, &count) ||
        !option_number(arguments, COPY_CONNECTIONS, 1, MAX_CONNECTIONS, &copy_count) ||
        !option_json(arguments, FORMAT, &json))
        return EXIT_USAGE;
    if (arguments->operand_count != 1)
        return fail("replay takes one script");
    struct connections connections;
    connections_start(&connections, count, copy_count);
    struct script script = {arguments->operands[0]};
    int status = read_script(&script);
    struct stream_case one = {script.lines, script.count, count,  connections.copy_count,
                              describe,     NULL,         &script};
    status = status == EXIT_FINE ? predict(&one, json) : status;
    free(script.lines);
    return status;
}

COMMAND(replay) = {
    .name = "replay",
    .place = {GROUP_TRY, 40},
    .examples = {{"streams.txt --connections 32",
                  "predict which streams wait for each other with 32 hardware queues"}},
    .operands = "SCRIPT",
    .summary = "run the connection model on a stream script, with no GPU",
    .run = run,
    .options =
        {
            [CONNECTIONS] = {"connections", "N",
                             "as CUDA_DEVICE_MAX_CONNECTIONS; 8 (the default) is as if unset"},
            [COPY_CONNECTIONS] = {"copy-connections", "N", "as CUDA_DEVICE_MAX_COPY_CONNECTIONS"},
            [FORMAT] = FORMAT_OPTION,
        },
};
