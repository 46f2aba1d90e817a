#include "analysis/merge/places/binaries.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/base/hash.h"
#include "analysis/merge/places/symbols.h"
#include "analysis/report/fields.h"
#include "analysis/run/kernels/owners.h"

enum {
    DEEPEST_SCOPE = 128
};

struct binary {
    UT_hash_handle hh;
    struct text key, problem;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if there is a problem */
    json_t *lines;       /* by address */
    json_t *calls;       /* by unit, and then by function */
    struct symbols symbols;
};

static const Dwfl_Callbacks callbacks = {
    .find_debuginfo = dwfl_standard_find_debuginfo,
    .section_address = dwfl_offline_section_address,
};

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bits;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bits, &address);
    char buffer[256];
    struct text hex = TEXT_IN(buffer);
    for (int i = 0; i < length; i++)
        text_addf(&hex, "%02x", bits[i]);
    return strcmp(buffer, wanted) == 0;
}

/* Returns what is wrong with the file, or NULL once it is open. */
static const char *open_as(struct binary *binary, const char *path, const char *build_id)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT ? "is missing" : "cannot be read";
    if (!S_ISREG(status.st_mode))
        return "is not a file";
    /* elfutils asks these servers for debug files, and takes no other switch. */
    unsetenv("DEBUGINFOD_URLS");
    Dwfl *session = or_exit(dwfl_begin(&callbacks));
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (!module || !has_build_id(module, build_id)) {
        dwfl_end(session);
        return module ? "has changed since the run" : "cannot be read as ELF";
    }
    binary->session = session;
    binary->module = module;
    return NULL;
}

bool binaries_find_copy(const char *folder, const char *path, struct text *copy)
{
    if (!folder)
        return false;
    text_addf(copy, "%s/%s", folder, base_name(path));
    return access(copy->data, F_OK) == 0;
}

static void open_binary(struct binary *binary, const char *path, const char *build_id,
                        const char *folder)
{
    const char *problem = *build_id ? open_as(binary, path, build_id)
                                    : "has no build ID in the report to check it by";
    char buffer[PATH_MAX];
    struct text copy = TEXT_IN(buffer);
    if (problem && *build_id && binaries_find_copy(folder, path, &copy))
        problem = open_as(binary, buffer, build_id);
    if (problem)
        text_addf(&binary->problem, "%s %s", path, problem);
}

static struct binary *binary_of(struct binaries *binaries, const json_t *frame)
{
    const char *path = member_string(frame, NAME(library));
    const char *build_id = member_string(frame, NAME(build_id));
    struct text key = {0};
    text_addf(&key, "%s %s", build_id, path);
    struct binary *binary;
    HASH_FIND(hh, binaries->opened, or_exit(key.data), (unsigned)key.length, binary);
    if (binary) {
        text_free(&key);
        return binary;
    }
    binary = or_exit(malloc(sizeof(*binary)));
    *binary = (struct binary){.key = key, .lines = json_object(), .calls = json_object()};
    HASH_ADD_KEYPTR(hh, binaries->opened, key.data, (unsigned)key.length, binary);
    or_exit(binary->hh.tbl);
    open_binary(binary, path, build_id, binaries->folder);
    return binary;
}

const char *binaries_problem(struct binaries *binaries, const json_t *frame)
{
    return binary_of(binaries, frame)->problem.data;
}

static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    /* Clang writes no index of addresses. */
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static json_t *add_line(json_t *lines, const char *file, int64_t number)
{
    json_t *line = json_pack("{so sI}", "file", value_string(file), "line", (json_int_t)number);
    json_array_append_new(lines, line);
    return line;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static void add_callers(json_t *lines, json_t *line, Dwarf_Die *unit, Dwarf_Die *innermost)
{
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        set_string(line, "function", string_of(&scopes[i], DW_AT_name));
        set_string(line, "symbol", string_of(&scopes[i], DW_AT_linkage_name));
        if (tag == DW_TAG_subprogram)
            break;
        line = add_line(lines,
                        dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL),
                        (int64_t)number_of(&scopes[i], DW_AT_call_line));
    }
    free(scopes);
}

// NOLINTBEGIN(misc-no-recursion): no deeper than `depth`
/* Unlike dwarf_getscopes, this looks inside namespaces and local classes, where lambdas are. */
static bool find_innermost(Dwarf_Die *parent, Dwarf_Addr address, int depth, Dwarf_Die *found)
{
    Dwarf_Die child;
    for (int end = depth ? dwarf_child(parent, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        if (find_innermost(&child, address, depth - 1, found))
            return true;
        if (dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
    }
    return false;
}

/* DWARF 5 has its own names for what was a GNU extension before. */
static json_t *describe_call(Dwarf_Die *call, Dwarf_Addr bias)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr after = 0;
    Dwarf_Addr target = 0;
    Dwarf_Die callee;
    const char *symbol = NULL;
    if (dwarf_formaddr(dwarf_attr(call, DW_AT_call_pc, &attribute), &after) == 0)
        after++;
    dwarf_formaddr(dwarf_attr(call, DW_AT_call_return_pc, &attribute), &after);
    dwarf_formaddr(dwarf_attr(call, DW_AT_low_pc, &attribute), &after);
    if (dwarf_formref_die(dwarf_attr(call, DW_AT_call_origin, &attribute), &callee) ||
        dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &callee)) {
        symbol = string_of(&callee, DW_AT_linkage_name);
        symbol = symbol ? symbol : string_of(&callee, DW_AT_name);
        dwarf_ranges(&callee, 0, &(Dwarf_Addr){0}, &target, &(Dwarf_Addr){0});
    }
    after += bias;
    target += target ? bias : 0;
    bool is_tail =
        dwarf_hasattr(call, DW_AT_call_tail_call) || dwarf_hasattr(call, DW_AT_GNU_tail_call);
    return json_pack("{sI so sI sb}", "offset", (json_int_t)after, "callee", value_string(symbol),
                     "target", (json_int_t)target, "tail", is_tail);
}

/* A return address is past the call, and may be on the next line or in the next function. */
static Dwarf_Addr address_in_call(const json_t *frame)
{
    return member_count(frame, NAME(offset)) - 1;
}

/* The list for the function that holds the address. "f.cold" is a piece of f. */
static json_t *calls_around(struct binary *binary, json_t *functions, Dwarf_Addr address)
{
    const char *symbol = symbols_name_at(&binary->symbols, binary->module, address);
    const char *cold = strstr(symbol, ".cold");
    char *name = copy_of(symbol, cold ? (size_t)(cold - symbol) : strlen(symbol));
    json_t *calls = *name ? member_array(functions, name) : NULL;
    free(name);
    return calls;
}

/* By address, because GCC may list a call far from the entry of the function that makes it. */
static void add_calls(struct binary *binary, json_t *functions, Dwarf_Die *scope, Dwarf_Addr bias,
                      int depth)
{
    Dwarf_Die child;
    for (int end = depth ? dwarf_child(scope, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        json_t *call = tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site
                           ? describe_call(&child, bias)
                           : NULL;
        if (call)
            json_array_append_new(calls_around(binary, functions, address_in_call(call)), call);
        else
            add_calls(binary, functions, &child, bias, depth - 1);
    }
}
// NOLINTEND(misc-no-recursion)

static json_t *read_lines(Dwfl_Module *module, Dwarf_Addr address)
{
    json_t *lines = json_array();
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? unit_at(module, address, &bias) : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    int number;
    if (!row || dwarf_lineno(row, &number) != 0)
        return lines;
    json_t *line = add_line(lines, dwarf_linesrc(row, NULL, NULL), number);
    set_string(line, "unit", dwarf_diename(unit));
    Dwarf_Die innermost;
    if (find_innermost(unit, address - bias, DEEPEST_SCOPE, &innermost))
        add_callers(lines, line, unit, &innermost);
    size_t i;
    json_array_foreach (lines, i, line)
        if (*member_string(line, NAME(file)) != '/' && string_of(unit, DW_AT_comp_dir))
            set_string(line, "folder", string_of(unit, DW_AT_comp_dir));
    return lines;
}

const json_t *binaries_lines(struct binaries *binaries, const json_t *frame)
{
    struct binary *binary = binary_of(binaries, frame);
    struct word key = word_count(address_in_call(frame), "", "");
    if (!json_object_get(binary->lines, key.s))
        json_object_set_new(binary->lines, key.s,
                            read_lines(binary->module, address_in_call(frame)));
    return json_object_get(binary->lines, key.s);
}

const char *binaries_symbol(struct binaries *binaries, const json_t *frame)
{
    struct binary *binary = binary_of(binaries, frame);
    return symbols_name_at(&binary->symbols, binary->module, address_in_call(frame));
}

const json_t *binaries_calls(struct binaries *binaries, const json_t *frame)
{
    struct binary *binary = binary_of(binaries, frame);
    Dwarf_Addr address = address_in_call(frame);
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = binary->module ? unit_at(binary->module, address, &bias) : NULL;
    if (!unit)
        return NULL;
    struct word key = word_count(dwarf_dieoffset(unit), "", "");
    if (!json_object_get(binary->calls, key.s)) {
        json_object_set_new(binary->calls, key.s, json_object());
        add_calls(binary, json_object_get(binary->calls, key.s), unit, bias, DEEPEST_SCOPE);
    }
    return calls_around(binary, json_object_get(binary->calls, key.s), address);
}

static bool read_code(Dwfl_Module *module, Dwarf_Addr address, void *bytes, size_t length)
{
    Dwarf_Addr bias;
    Elf_Scn *section = dwfl_module_address_section(module, &address, &bias);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf || address > data->d_size || length > data->d_size - address)
        return false;
    memcpy(bytes, (const char *)data->d_buf + address, length);
    return true;
}

/* It knows x86-64's `call` and `jmp` with 32-bit distances, and AArch64's `bl` and `b`. */
uint64_t binaries_call_target(struct binaries *binaries, const json_t *frame)
{
    Dwfl_Module *module = binary_of(binaries, frame)->module;
    uint64_t after = member_count(frame, NAME(offset));
    GElf_Ehdr header;
    uint8_t code[5];
    int32_t word;
    if (!module || !gelf_getehdr(dwfl_module_getelf(module, &(GElf_Addr){0}), &header) ||
        !read_code(module, after - sizeof(code), code, sizeof(code)))
        return 0;
    memcpy(&word, code + 1, sizeof(word));
    if (header.e_machine == EM_X86_64 && (code[0] == 0xe8 || code[0] == 0xe9))
        return after + (uint64_t)word;
    if (header.e_machine == EM_AARCH64 && (code[4] & 0x7c) == 0x14)
        return after - sizeof(word) + (uint64_t)((int32_t)((uint32_t)word << 6) / 16);
    return 0;
}

uint64_t binaries_function(struct binaries *binaries, const json_t *frame, const char *symbol)
{
    struct binary *binary = binary_of(binaries, frame);
    return symbols_address_of(&binary->symbols, binary->module, symbol);
}

void binaries_close(struct binaries *binaries)
{
    struct binary *binary = binaries->opened;
    HASH_CLEAR(hh, binaries->opened);
    for (struct binary *next; binary; binary = next) {
        next = binary->hh.next;
        dwfl_end(binary->session);
        json_decref(binary->lines);
        json_decref(binary->calls);
        symbols_free(&binary->symbols);
        text_free(&binary->key);
        text_free(&binary->problem);
        free(binary);
    }
}
