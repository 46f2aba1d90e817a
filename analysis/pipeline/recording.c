#include "analysis/pipeline/recording.h"

#include <inttypes.h>
#include <stdlib.h>

/* The recordings in tests/ hold these as numbers, so add to the ends of their lists. */
_Static_assert(OP_WAIT == 8 && RESOURCE_MODULE == 14 && MEMORY_UNMAPPED == 4 &&
                   GPU_BEING_FED == 3 && SAMPLE_WEAK == 2 && HOST_BLOCKED == 3,
               "a recording would be misread");

static const char *const record_names[RECORD_KINDS] = {"setup",  "event", "poll",    "faults",
                                                       "window", "judge", "counters"};

static const char *const event_names[] = {
    [EVENT_LAUNCH] = "launch",
    [EVENT_CAPTURED] = "captured",
    [EVENT_SAMPLE] = "sample",
    [EVENT_WORK] = "work",
    [EVENT_PLACE] = "place",
    [EVENT_STACK] = "stack",
    [EVENT_PRODUCT] = "product",
    [EVENT_PRODUCT_END] = "product-end",
    [EVENT_STREAM_CREATE] = "stream",
    [EVENT_STREAM_DESTROY] = "stream-end",
    [EVENT_CONTEXT_START] = "context",
    [EVENT_CONTEXT_END] = "context-end",
    [EVENT_GRAPH_START] = "graph",
    [EVENT_GRAPH_NODE] = "node",
    [EVENT_GRAPH_ENABLED] = "node-switch",
    [EVENT_GRAPH_STAMP] = "stamp",
    [EVENT_GRAPH_END] = "graph-end",
    [EVENT_MEMORY] = "memory",
    [EVENT_COLLECTIVE] = "collective",
    [EVENT_STREAM_SYNC] = "stream-sync",
    [EVENT_EVENT_SYNC] = "event-sync",
    [EVENT_DEVICE_SYNC] = "device-sync",
    [EVENT_BLOCKING_COPY] = "blocking-copy",
    [EVENT_BLOCKING_FILL] = "blocking-fill",
    [EVENT_PAGEABLE_COPY] = "pageable-copy",
    [EVENT_ALLOCATION] = "make",
    [EVENT_FREE] = "free",
    [EVENT_FIRST_USE] = "first-use",
};

/*
 * Each function below takes a value and writes it, or ignores it and reads one. It returns the
 * value either way, so that `x = code(x)` serves both.
 */
#define NUMBER(field) ((field) = (__typeof__(field))number(recording, (int64_t)(field)))
#define STRING(field) ((field) = string(recording, field))
#define TIME(field) ((field) = moment(recording, field))

static bool is_reading(const struct recording *recording)
{
    return recording->catalog;
}

static int64_t number(struct recording *recording, int64_t value)
{
    if (!is_reading(recording)) {
        text_addf(&recording->lines, " %" PRId64, value);
        return value;
    }
    char *end = (char *)recording->next;
    value = *end == ' ' ? strtoll(end, &end, 10) : 0;
    recording->is_broken |= end == recording->next;
    recording->next = end;
    return value;
}

/* The word announces a part that is left out where there is nothing to say. */
static bool has_word(struct recording *recording, const char *word, bool has_part)
{
    if (!is_reading(recording)) {
        text_add(&recording->lines, has_part ? word : "");
        return has_part;
    }
    has_part = starts_with(recording->next, word);
    recording->next += has_part ? strlen(word) : 0;
    return has_part;
}

static uint64_t moment(struct recording *recording, uint64_t time)
{
    return recording->time += (uint64_t)number(recording, (int64_t)(time - recording->time));
}

static void write_string(struct text *out, const char *value)
{
    text_add(out, value ? " =" : " -");
    for (const unsigned char *at = (const unsigned char *)value; at && *at; at++)
        text_addf(out, *at <= ' ' || *at == '%' ? "%%%02x" : "%c", *at);
}

/* A "-" for NULL, or "=" and the bytes, with % and two digits for each that would end a word. */
static const char *string(struct recording *recording, const char *value)
{
    if (!is_reading(recording)) {
        write_string(&recording->lines, value);
        return value;
    }
    const char *at = recording->next;
    bool is_null = starts_with(at, " -");
    if (!is_null && !starts_with(at, " =")) {
        recording->is_broken = true;
        return "";
    }
    struct text bytes = {0};
    text_add(&bytes, "");
    for (at += 2; (unsigned char)*at > ' '; at += *at == '%' && at[1] && at[2] ? 3 : 1)
        text_add_bytes(
            &bytes,
            *at == '%' && at[1] ? &(char){(char)strtol((char[]){at[1], at[2], 0}, NULL, 16)} : at,
            1);
    recording->next = at;
    const struct string *kept = bytes.cut ? NULL : catalog_string(recording->catalog, bytes.data);
    text_free(&bytes);
    recording->is_broken |= !kept;
    return is_null ? NULL : kept ? kept->bytes : "";
}

static int one_of(struct recording *recording, int value, const char *const *names, size_t count)
{
    if (!is_reading(recording)) {
        text_add(&recording->lines, names[value]);
        return value;
    }
    size_t length = strcspn(recording->next, " \n");
    while (count &&
           (strlen(names[count - 1]) != length || !starts_with(recording->next, names[count - 1])))
        count--;
    recording->is_broken |= !count;
    recording->next += length;
    return count ? (int)count - 1 : 0;
}

/* An object is described where it is first named, and after that it is only a number. */
struct known_object {
    UT_hash_handle hh;
    uintptr_t key; /* its address when writing, and its number when reading */
    int64_t number;
    void *object;
    void *(*describe)(struct recording *recording, const void *object);
};

static struct known_object *add_object(struct recording *recording, uintptr_t key)
{
    struct known_object *known = calloc(1, sizeof(*known));
    if (!known)
        return NULL;
    *known = (struct known_object){.key = key, HASH_COUNT(recording->objects) + 1};
    HASH_ADD_KEY(recording->objects, known);
    if (HASH_HOLDS(known))
        return known;
    free(known);
    return NULL;
}

// NOLINTBEGIN(misc-no-recursion): a configuration names a kernel, and that a site
static void *reference(struct recording *recording, const void *object,
                       void *(*describe)(struct recording *recording, const void *object))
{
    uintptr_t key = is_reading(recording) ? (uintptr_t)number(recording, 0) : (uintptr_t)object;
    struct known_object *known;
    HASH_FIND_KEY(recording->objects, &key, known);
    bool is_new = key && !known;
    known = is_new ? add_object(recording, key) : known;
    recording->lines.cut |= key && !known;
    if (!is_reading(recording))
        number(recording, known ? known->number : 0);
    if (is_new && known) {
        known->describe = describe;
        known->object = describe(recording, object);
    }
    bool is_right = known && known->describe == describe && known->object;
    recording->is_broken |= key && !is_right;
    return is_right ? known->object : NULL;
}

#define REFERENCE(field, describe) ((field) = reference(recording, field, describe))

static void code_dim(struct recording *recording, struct dim *dim)
{
    NUMBER(dim->x), NUMBER(dim->y), NUMBER(dim->z);
}

static void *describe_gpu(struct recording *recording, const void *object)
{
    struct gpu gpu = object ? *(const struct gpu *)object : (struct gpu){0};
    const char *name = string(recording, gpu.name);
    NUMBER(gpu.ordinal), NUMBER(gpu.major), NUMBER(gpu.minor), NUMBER(gpu.sm_count);
    NUMBER(gpu.threads_per_sm), NUMBER(gpu.threads_per_block), NUMBER(gpu.registers_per_sm);
    NUMBER(gpu.registers_per_block), NUMBER(gpu.shared_per_sm), NUMBER(gpu.shared_per_block);
    NUMBER(gpu.shared_opt_in), NUMBER(gpu.shared_reserved), NUMBER(gpu.memory_bytes);
    for (int axis = 0; axis < 3; axis++)
        NUMBER(gpu.max_block[axis]), NUMBER(gpu.max_grid[axis]);
    if (has_word(recording, " clocks", gpu.clock_khz))
        NUMBER(gpu.clock_khz), NUMBER(gpu.memory_clock_khz), NUMBER(gpu.memory_bus_bits);
    struct gpu *made =
        !object && name && (unsigned)gpu.ordinal < MAX_GPUS ? malloc(sizeof(*made)) : NULL;
    if (!made)
        return (void *)object;
    *made = gpu;
    struct text text = TEXT_IN(made->name);
    text_add(&text, name);
    return made;
}

static void *describe_site(struct recording *recording, const void *object)
{
    struct place place = object ? ((const struct site *)object)->place : (struct place){0};
    STRING(place.call), STRING(place.entry), STRING(place.python_file), STRING(place.range);
    NUMBER(place.python_line), NUMBER(place.package_depth), NUMBER(place.by_runtime);
    NUMBER(place.frame_count);
    if (place.frame_count < 1 || place.frame_count > MAX_FRAMES)
        return NULL;
    for (int i = 0; i < place.frame_count; i++)
        STRING(place.frames[i].library), NUMBER(place.frames[i].offset);
    if (has_word(recording, " function", place.python_function))
        STRING(place.python_function);
    if (has_word(recording, " within", place.within))
        STRING(place.wait_switch), STRING(place.within);
    if (object || recording->is_broken)
        return (void *)object;
    return catalog_site(recording->catalog, HASH_COUNT(recording->objects), &place);
}

static void *describe_function(struct recording *recording, const void *object)
{
    struct function_key is =
        object ? ((const struct function *)object)->is : (struct function_key){0};
    STRING(is.name), STRING(is.file), NUMBER(is.kind), NUMBER(is.is_users), NUMBER(is.mark);
    if (object || !is.name || !is.file || is.kind > FRAME_OPERATOR || is.mark >= ACTIVITY_COUNT)
        return (void *)object;
    return (void *)tree_function(&recording->stacks, is);
}

static void *describe_stack(struct recording *recording, const void *object)
{
    struct stack_key key = object ? ((const struct stack *)object)->key : (struct stack_key){0};
    REFERENCE(key.caller, describe_stack), REFERENCE(key.function, describe_function),
        NUMBER(key.line);
    if (object || !key.function ||
        !tree_push(&recording->stacks, &key.caller, key.function, key.line))
        return (void *)object;
    return key.caller;
}

static void *describe_kernel(struct recording *recording, const void *object)
{
    const struct kernel *kernel = object;
    struct kernel_key key = kernel ? kernel->key : (struct kernel_key){0};
    const struct site *site = reference(recording, kernel ? kernel->site : NULL, describe_site);
    const char *symbol = string(recording, kernel ? key.symbol->bytes : NULL);
    REFERENCE(key.gpu, describe_gpu);
    NUMBER(key.facts.registers), NUMBER(key.facts.static_shared), NUMBER(key.facts.local_bytes);
    NUMBER(key.facts.max_threads);
    if (object || recording->is_broken || !symbol || !key.gpu)
        return (void *)object;
    return catalog_kernel(recording->catalog, symbol, key.gpu, &key.facts, site);
}

static void *describe_configuration(struct recording *recording, const void *object)
{
    const struct configuration *known = object;
    struct configuration_key key = known ? known->key : (struct configuration_key){0};
    const struct site *site = reference(recording, known ? known->site : NULL, describe_site);
    struct launch_config *config = &key.config;
    REFERENCE(key.kernel, describe_kernel);
    code_dim(recording, &config->block);
    code_dim(recording, &config->cluster);
    NUMBER(config->dynamic_shared), NUMBER(config->carveout), NUMBER(config->cooperative);
    NUMBER(config->driver_blocks_per_sm), NUMBER(config->driver_clusters), NUMBER(config->unknowns);
    if (object || recording->is_broken || !key.kernel)
        return (void *)object;
    return catalog_configuration(recording->catalog, key.kernel, config, site);
}
// NOLINTEND(misc-no-recursion)

static void code_work(struct recording *recording, struct event *event)
{
    NUMBER(event->work.stream), NUMBER(event->work.op), NUMBER(event->work.bytes),
        NUMBER(event->work.ticket);
    NUMBER(event->work.may_run_host_code), NUMBER(event->work.has_wait),
        NUMBER(event->work.is_pinned);
    NUMBER(event->work.prefetches), NUMBER(event->work.is_gloos);
}

static void code_memory(struct recording *recording, struct event *event)
{
    NUMBER(event->memory.change), NUMBER(event->memory.resource), NUMBER(event->memory.ordinal);
    NUMBER(event->memory.handle), NUMBER(event->memory.bytes);
    if (event->memory.change == MEMORY_MADE)
        REFERENCE(event->memory.site, describe_site);
    else
        NUMBER(event->memory.address);
}

static void code_shape(struct recording *recording, struct event *event)
{
    NUMBER(event->shape.m), NUMBER(event->shape.n), NUMBER(event->shape.k);
    NUMBER(event->shape.batch), NUMBER(event->shape.odd_stride), NUMBER(event->shape.format);
    NUMBER(event->shape.input_bits), NUMBER(event->shape.output_bits);
    NUMBER(event->shape.is_complex);
    recording->is_broken |= event->shape.format >= NUMBER_FORMAT_COUNT;
}

static void *describe_communicator(struct recording *recording, const void *object)
{
    struct communicator is =
        object ? *(const struct communicator *)object : (struct communicator){0};
    NUMBER(is.id), NUMBER(is.size), NUMBER(is.rank), STRING(is.socket_setting), NUMBER(is.has_rdma);
    struct communicator *made = object ? NULL : malloc(sizeof(*made));
    return made ? memcpy(made, &is, sizeof(is)) : (void *)object;
}

static void code_collective(struct recording *recording, struct event *event)
{
    REFERENCE(event->collective.communicator, describe_communicator);
    REFERENCE(event->collective.site, describe_site);
    NUMBER(event->collective.size), NUMBER(event->collective.buffer);
    NUMBER(event->collective.kind), NUMBER(event->collective.is_in_backward);
    recording->is_broken |=
        !event->collective.communicator || event->collective.kind >= COLLECTIVE_KIND_COUNT;
}

static void code_graph(struct recording *recording, struct event *event)
{
    switch (event->kind) {
    case EVENT_GRAPH_START:
        NUMBER(event->graph.node_count), NUMBER(event->graph.has_other_work);
        /* fall through */
    case EVENT_GRAPH_END:
        NUMBER(event->graph.id);
        break;
    case EVENT_GRAPH_NODE:
        REFERENCE(event->node.configuration, describe_configuration);
        NUMBER(event->node.graph), NUMBER(event->node.grid), NUMBER(event->node.index);
        break;
    default:
        NUMBER(event->node_switch.graph), NUMBER(event->node_switch.index),
            NUMBER(event->node_switch.enabled);
    }
}

static void code_payload(struct recording *recording, struct event *event)
{
    switch (event->kind) {
    case EVENT_LAUNCH:
    case EVENT_CAPTURED:
        REFERENCE(event->launch.configuration, describe_configuration);
        NUMBER(event->launch.stream), NUMBER(event->launch.grid), NUMBER(event->launch.ticket);
        break;
    case EVENT_SAMPLE:
        NUMBER(event->sample.ns), NUMBER(event->sample.kind), NUMBER(event->sample.ticket);
        break;
    case EVENT_WORK:
        code_work(recording, event);
        break;
    case EVENT_PLACE:
        REFERENCE(event->site, describe_site);
        break;
    case EVENT_STREAM_CREATE:
        NUMBER(event->stream.priority), NUMBER(event->stream.non_blocking);
        /* fall through */
    case EVENT_STREAM_DESTROY:
        NUMBER(event->stream.handle);
        break;
    case EVENT_CONTEXT_START:
        REFERENCE(event->gpu, describe_gpu);
        break;
    case EVENT_STACK:
        REFERENCE(event->stack, describe_stack);
        break;
    case EVENT_PRODUCT:
        code_shape(recording, event);
        break;
    case EVENT_GRAPH_STAMP:
        NUMBER(event->node_time.graph), NUMBER(event->node_time.index), NUMBER(event->node_time.ns);
        break;
    case EVENT_PRODUCT_END:
    case EVENT_CONTEXT_END:
        break;
    case EVENT_GRAPH_START:
    case EVENT_GRAPH_END:
    case EVENT_GRAPH_NODE:
    case EVENT_GRAPH_ENABLED:
        code_graph(recording, event);
        break;
    case EVENT_MEMORY:
        code_memory(recording, event);
        break;
    case EVENT_COLLECTIVE:
        code_collective(recording, event);
        break;
    default:
        REFERENCE(event->wait.site, describe_site);
        NUMBER(event->wait.handle), NUMBER(event->wait.duration), NUMBER(event->wait.size);
    }
}

static void code_event(struct recording *recording, struct record *record)
{
    struct event *event = &record->event;
    if (is_reading(recording))
        recording->next += *recording->next == ' ';
    else
        text_add(&recording->lines, " ");
    event->kind = (uint8_t)one_of(recording, event->kind, event_names, COUNT_OF(event_names));
    TIME(event->time), NUMBER(record->thread), NUMBER(event->context), NUMBER(event->marker);
    code_payload(recording, event);
}

static void code_poll(struct recording *recording, struct record *record)
{
    struct poll *poll = &record->poll;
    TIME(poll->at), NUMBER(record->ordinal), NUMBER(poll->state);
    poll->until = poll->at + (uint64_t)number(recording, (int64_t)(poll->until - poll->at));
    NUMBER(poll->period), NUMBER(poll->has_rivals), NUMBER(poll->is_being_fed);
    NUMBER(poll->is_over), NUMBER(poll->will_doze);
    NUMBER(poll->host.state), NUMBER(poll->host.cpu_ns), NUMBER(poll->host.others_ns);
    STRING(poll->range);
    if (has_word(recording, " stack", poll->host.stack))
        REFERENCE(poll->host.stack, describe_stack);
    recording->is_broken |= (unsigned)record->ordinal >= MAX_GPUS;
}

static void code_window(struct recording *recording, struct record *record)
{
    int count = record->work_ends ? WINDOW_MARKERS : 0;
    while (count && !record->work_ends[count - 1].running_at &&
           !record->work_ends[count - 1].done_at)
        count--;
    NUMBER(count);
    if (is_reading(recording)) {
        free(recording->work_ends);
        record->work_ends = recording->work_ends = calloc(WINDOW_MARKERS, sizeof(struct work_end));
    }
    recording->is_broken |= !record->work_ends || count > WINDOW_MARKERS;
    for (int i = 0; i < count && !recording->is_broken; i++) {
        struct work_end end = record->work_ends[i];
        /* Either is 0 if it was not seen. */
        end.running_at =
            number(recording, end.running_at != 0) ? moment(recording, end.running_at) : 0;
        end.done_at = number(recording, end.done_at != 0) ? moment(recording, end.done_at) : 0;
        if (is_reading(recording))
            record->work_ends[i] = end;
    }
}

static void code_counters(struct recording *recording, struct record *record)
{
    struct counters *counters = &record->counters;
    NUMBER(record->counted_gpu), NUMBER(counters->covered_ns), NUMBER(counters->processes);
    for (int i = 0; i < COUNTERS; i++)
        counters->means[i] = (double)number(recording, (int64_t)(counters->means[i] * 1e6)) / 1e6;
    recording->is_broken |= (unsigned)record->counted_gpu >= MAX_GPUS;
}

static void code_record(struct recording *recording, struct record *record)
{
    record->kind =
        (enum record_kind)one_of(recording, (int)record->kind, record_names, RECORD_KINDS);
    switch (record->kind) {
    case RECORD_SETUP:
        NUMBER(record->setup.connections), NUMBER(record->setup.copy_connections);
        NUMBER(record->setup.blocking_launches), NUMBER(record->setup.timing);
        NUMBER(record->setup.under_mps), NUMBER(record->setup.host_bytes);
        break;
    case RECORD_EVENT:
        code_event(recording, record);
        break;
    case RECORD_POLL:
        code_poll(recording, record);
        break;
    case RECORD_COUNTERS:
        code_counters(recording, record);
        break;
    case RECORD_WINDOW:
        code_window(recording, record);
        break;
    default:
        TIME(record->at), NUMBER(record->faults), NUMBER(record->is_over);
    }
}

void recording_write(struct recording *recording, struct record record)
{
    if (!recording || recording->lines.cut)
        return;
    code_record(recording, &record);
    text_add(&recording->lines, "\n");
}

bool recording_read(struct recording *recording, struct record *record)
{
    if (!*recording->next || recording->is_broken)
        return false;
    memset(record, 0, sizeof(*record));
    code_record(recording, record);
    recording->is_broken |= *recording->next != '\n';
    recording->next += !recording->is_broken;
    return !recording->is_broken;
}
