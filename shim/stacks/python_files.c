#include "shim/stacks/python_files.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/run/kernels/owners.h"
#include "shim/os/files.h"

#define PACKAGES "-packages/"

enum {
    MOST_BYTES = 4096, /* of a command line that matter, and of a console script */
    MOST_ANCESTORS = 8,
    NAME_BYTES = 256,
};

static struct {
    bool is_known;   /* false under a runner such as pytest, and in an embedded interpreter */
    bool is_command; /* python -c, whose code is called <string> */
    char package[NAME_BYTES];  /* the top-level name of the one that was started, or empty */
    char launcher[NAME_BYTES]; /* the name of its console script, or empty */
} program;

static bool is_among(const char *name, const char *const *names, size_t count)
{
    while (count && strcmp(name, names[count - 1]) != 0)
        count--;
    return count;
}

/* `name` goes on with the rest of a module's name, or of a path. */
static void note_package(const char *name)
{
    /* These only run other people's code. */
    static const char *const runners[] = {"IPython",
                                          "accelerate",
                                          "cProfile",
                                          "celery",
                                          "coverage",
                                          "debugpy",
                                          "deepspeed",
                                          "distributed",
                                          "flask",
                                          "gunicorn",
                                          "hypercorn",
                                          "ipykernel",
                                          "ipykernel_launcher",
                                          "mpi4py",
                                          "pdb",
                                          "profile",
                                          "pytest",
                                          "_pytest",
                                          "ray",
                                          "runpy",
                                          "streamlit",
                                          "torch",
                                          "trace",
                                          "unittest",
                                          "uvicorn"};
    struct text package = TEXT_IN(program.package);
    text_add_bytes(&package, name, strcspn(name, "./ "));
    program.is_known = !is_among(program.package, runners, COUNT_OF(runners));
    if (!program.is_known)
        program.package[0] = '\0';
}

/* Installers write "from PACKAGE.MODULE import NAME", and end with "sys.exit(NAME())". */
static void read_console_script(const char *path, const char *content)
{
    const char *call = strstr(content, "sys.exit(");
    if (!call)
        return;
    call += strlen("sys.exit(");
    size_t length = strcspn(call, ".()");
    for (const char *line = content; length && (line = strstr(line + 1, "\nfrom "));) {
        const char *module = line + strlen("\nfrom ");
        const char *rest = module + strcspn(module, " \n");
        if (!starts_with(rest, " import ") || strncmp(rest + strlen(" import "), call, length) != 0)
            continue;
        struct text launcher = TEXT_IN(program.launcher);
        text_add(&launcher, base_name(path));
        note_package(module);
    }
}

/* Anything but a regular file may be a pipe, whose bytes are the host's. */
static void note_script(const char *script, int pid)
{
    const char *packages = strstr(script, PACKAGES);
    const char *ending = strrchr(base_name(script), '.');
    struct text path = {0};
    struct text content = {0};
    struct stat status;
    program.is_known = true;
    if (*script != '/')
        text_addf(&path, "/proc/%d/cwd/", pid);
    text_add(&path, script);
    if (packages)
        note_package(packages + strlen(PACKAGES));
    else if (!(ending && strcmp(ending, ".py") == 0) && !path.cut &&
             stat(path.data, &status) == 0 && S_ISREG(status.st_mode) &&
             status.st_size <= MOST_BYTES && file_read(path.data, MOST_BYTES, &content) == 0 &&
             content.length)
        read_console_script(script, content.data);
    text_free(&content);
    text_free(&path);
}

/* Returns false for a worker that multiprocessing has spawned, whose program is its parent's. */
static bool note_command(const char *code)
{
    program.is_known = program.is_command = !starts_with(code, "from multiprocessing.");
    return program.is_command;
}

/* The words follow each other with a NUL after each. Options may be run together, as in -um. */
static bool read_arguments(const char *word, const char *end, int pid)
{
    if (!starts_with(base_name(word), "python"))
        return true;
    while ((word += strlen(word) + 1) < end && word[0] == '-' && word[1]) {
        const char *option = word[1] == '-' ? "" : word + strcspn(word, "cmWX");
        const char *value = *option && !option[1] ? (word = option + 2) : option + (*option != 0);
        if (word >= end)
            return true;
        if (*option == 'c')
            return note_command(value);
        if (*option == 'm') {
            note_package(value);
            return true;
        }
    }
    if (word < end && word[0] != '-')
        note_script(word, pid);
    return true;
}

static struct text read_of_process(int pid, const char *name)
{
    struct word path;
    struct text text = TEXT_IN(path.s);
    struct text content = {0};
    text_addf(&text, "/proc/%d/%s", pid, name);
    if (file_read(path.s, MOST_BYTES, &content) != 0)
        text_free(&content);
    return content;
}

static int parent_of(int pid)
{
    struct text status = read_of_process(pid, "status");
    const char *line = status.data ? strstr(status.data, "\nPPid:") : NULL;
    int parent = line ? (int)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
    text_free(&status);
    return parent;
}

void python_files_start(void)
{
    bool is_done = false;
    for (int pid = getpid(), i = 0; !is_done && pid > 0 && i < MOST_ANCESTORS; i++) {
        struct text line = read_of_process(pid, "cmdline");
        is_done = !line.data || read_arguments(line.data, line.data + line.length, pid);
        text_free(&line);
        pid = is_done ? 0 : parent_of(pid);
    }
}

/* torch.compile names its files by a hash, in whatever folder the user has chosen for its cache. */
static bool is_compiled_by_torch(const char *path)
{
    enum {
        HASH_LENGTH = 52
    };
    const char *name = base_name(path);
    return strstr(path, "/torchinductor_") ||
           (name[0] == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH &&
            strcmp(name + HASH_LENGTH, ".py") == 0);
}

/* Of the names in angle brackets, which no file has, these are for what a person has typed. */
static bool was_typed(const char *name)
{
    return starts_with(name, "<stdin") || starts_with(name, "<console") ||
           starts_with(name, "<python-input-") || starts_with(name, "<ipython-input-") ||
           (program.is_command && strcmp(name, "<string>") == 0);
}

/* What follows the folder of installed packages, or NULL. */
static const char *within_packages(const char *path)
{
    const char *folder = strstr(path, "/site" PACKAGES);
    folder = folder ? folder : strstr(path, "/dist" PACKAGES);
    return folder ? folder + strlen("/site" PACKAGES) : NULL;
}

static bool is_of_started_package(const char *within)
{
    size_t length = strlen(program.package);
    return length && strncmp(within, program.package, length) == 0 &&
           (within[length] == '/' || within[length] == '.');
}

static enum python_owner owner_by_path(const char *path)
{
    if (path[0] == '<')
        return was_typed(path) ? OWN_CODE : PLUMBING;
    const char *within = within_packages(path);
    if (within && is_of_started_package(within))
        return OWN_CODE;
    if (within)
        return !program.is_known && !is_framework_package(within) ? PACKAGE_CODE : PLUMBING;
    bool is_plumbing = strstr(path, "/lib/python3.") || strstr(path, "/lib64/python3.") ||
                       is_compiled_by_torch(path) ||
                       (program.launcher[0] && strcmp(base_name(path), program.launcher) == 0);
    return is_plumbing ? PLUMBING : OWN_CODE;
}

static atomic_bool has_own_code;

enum python_owner python_owner_of(const char *path)
{
    enum python_owner owner = *path ? owner_by_path(path) : PLUMBING;
    if (owner == OWN_CODE && !has_own_code)
        has_own_code = true;
    return owner;
}

bool python_is_users(enum python_owner owner)
{
    return owner == OWN_CODE || (owner == PACKAGE_CODE && !has_own_code);
}
