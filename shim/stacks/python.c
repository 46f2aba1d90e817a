#include "shim/stacks/python.h"

#include <stdlib.h>

#include "shim/driver/call.h"
#include "shim/os/objects.h"
#include "shim/os/peek.h"
#include "shim/stacks/python_files.h"

enum {
    THREADS_INTERPRETER = 16,
    /* From this version on, a patch release may move the interpreter's fields. */
    FIRST_WITH_OFFSETS = 13,
};

// clang-format off
static const struct python_layout layouts[] = {
    /*          thread         frame                      code                                str          interpreter */
    {10, false, {176, 24, -1}, {24, 32, 96, -1, 108, -1}, {36, 40, 104, 112, 120, -1, -1},    {48, 72, 2}, {8, 616, 12, 200, 352}},
    {11, false, {152, 56, 8},  {48, 32, 56, -1, -1, -1},  {48, 72, 112, 128, 136, 184, -1},   {48, 72, 2}, {16, 648, 12, 200, 360}},
    {12, false, {136, 56, 0},  {8, 0, 56, 70, -1, -1},    {48, 68, 112, 128, 136, 192, -1},   {40, 56, 2}, {72, 112, 12, 200, 384}},
    {13, false, {152, 72, -1}, {8, 0, 56, 70, -1, -1},    {48, 68, 112, 128, 136, 200, -1},   {40, 56, 2}, {72, 80, 12, 576, 16}},
    {14, false, {152, 72, -1}, {8, 0, 56, 74, -1, -1},    {48, 68, 112, 128, 136, 208, -1},   {40, 56, 2}, {72, 88, 12, 656, 16}},
    {15, false, {176, 72, -1}, {8, 0, 56, 74, -1, -1},    {48, 68, 112, 128, 136, 208, -1},   {40, 56, 2}, {72, 88, 0, 760, 16}},
    {13, true,  {152, 72, -1}, {8, 0, 56, 70, -1, -1},    {64, 84, 128, 144, 152, 216, -1},   {56, 72, 2}, {72, 80, 12, 576, 16}},
    {14, true,  {152, 72, -1}, {8, 0, 56, 78, -1, 72},    {64, 84, 128, 144, 152, 232, 224},  {56, 72, 8}, {72, 88, 12, 656, 16}},
};
// clang-format on

/* Layouts change between pre-releases. */
static const struct python_layout *layout_of(const struct object *object, const char *version)
{
    char *end;
    bool free_threaded = object_symbol(object, "_Py_DecRefShared", NULL);
    if (strncmp(version, "3.", 2) != 0)
        return NULL;
    long minor = strtol(version + 2, &end, 10);
    end += strspn(end, ".0123456789+");
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].free_threaded == free_threaded && *end == ' ')
            return &layouts[i];
    return NULL;
}

/* For such a version, the table says where in the runtime it publishes these three offsets. */
static struct python_interpreter offsets_of(const struct python *python)
{
    struct python_interpreter at = python->layout->interpreter;
    if (python->layout->minor < FIRST_WITH_OFFSETS)
        return at;
    at.threads = PEEK(NULL, int, python->runtime + (unsigned)at.threads);
    at.gc = PEEK(NULL, int, python->runtime + (unsigned)at.gc);
    at.gc_collecting = PEEK(NULL, int, python->runtime + (unsigned)at.gc_collecting);
    return at;
}

static bool read_if_python(const struct object *object, void *data)
{
    const char *(*version)(void) = object_symbol(object, "Py_GetVersion", NULL);
    struct python *found = data;
    if (!version)
        return false;
    found->runtime = (uintptr_t)object_symbol(object, "_PyRuntime", NULL);
    found->code_type = (uintptr_t)object_symbol(object, "PyCode_Type", NULL);
    found->str_type = (uintptr_t)object_symbol(object, "PyUnicode_Type", NULL);
    found->is_running = object_symbol(object, "Py_IsInitialized", NULL);
    found->this_thread = object_symbol(object, "PyGILState_GetThisThreadState", NULL);
    if (found->runtime && found->code_type && found->str_type &&
        (found->layout = layout_of(object, version())))
        found->offsets = offsets_of(found);
    return true;
}

static struct python *_Atomic current;

/* The helper may be reading the one before, which is therefore never freed. */
static void look(void)
{
    struct python found = {0};
    objects_search(read_if_python, &found);
    const struct python *before = current;
    if (before && before->code_type == found.code_type)
        return;
    struct python *kept = found.is_running && found.this_thread ? malloc(sizeof(*kept)) : NULL;
    if (kept) {
        python_files_start();
        *kept = found;
    }
    current = kept;
}

struct python *python_find(void)
{
    static atomic_flag looking = ATOMIC_FLAG_INIT;
    static atomic_uint looked_in_epoch; /* plus one */
    unsigned epoch = hot.unload_epoch + 1;
    if (looked_in_epoch != epoch) {
        if (atomic_flag_test_and_set(&looking))
            return NULL;
        look();
        looked_in_epoch = epoch;
        atomic_flag_clear(&looking);
    }
    struct python *python = current;
    return python && python->is_running() ? python : NULL;
}

const struct python *python_found(void)
{
    const struct python *python = current;
    return python && python->layout ? python : NULL;
}

uintptr_t python_own_state(struct python *python)
{
    uintptr_t state = (uintptr_t)python->this_thread();
    uintptr_t interpreter = state ? PEEK(NULL, uintptr_t, state + THREADS_INTERPRETER) : 0;
    if (interpreter && python->interpreter != interpreter)
        python->interpreter = interpreter;
    return state;
}
