#include "shim/os/objects.h"

#include <string.h>

#include "shim/os/forks.h"

enum {
    VERSION_HIDDEN = 0x8000
};

struct search {
    bool (*visit)(const struct object *, void *);
    void *data;
};

static int describe_and_visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct object object = {.path = info->dlpi_name,
                            .base = info->dlpi_addr,
                            .segments = info->dlpi_phdr,
                            .segment_count = info->dlpi_phnum};
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            object.dynamic = (const void *)(object.base + info->dlpi_phdr[i].p_vaddr);
    const struct search *search = data;
    return search->visit(&object, search->data);
}

bool objects_visit(bool (*visit)(const struct object *, void *), void *data)
{
    return dl_iterate_phdr(describe_and_visit, &(struct search){visit, data});
}

bool objects_search(bool (*visit)(const struct object *, void *), void *data)
{
    forks_hold_off();
    bool found = objects_visit(visit, data);
    forks_allow();
    return found;
}

/* The kernel leaves gaps between the loader's own segments, and whole libraries land in them. */
static const ElfW(Phdr) * segment_at(const struct object *object, const void *address)
{
    for (int i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_holds(const struct object *object, const void *address)
{
    return segment_at(object, address);
}

static void add_build_id(struct text *out, const unsigned char *notes, size_t size,
                         size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content =
            (at + sizeof(*note) + note->n_namesz + alignment - 1) / alignment * alignment;
        bool is_id = note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof("GNU") &&
                     content + note->n_descsz <= size &&
                     memcmp(note + 1, "GNU", sizeof("GNU")) == 0;
        for (size_t i = 0; is_id && i < note->n_descsz; i++)
            text_addf(out, "%02x", notes[content + i]);
        at = (content + note->n_descsz + alignment - 1) / alignment * alignment;
    }
}

struct word object_build_id(const struct object *object)
{
    struct word id;
    struct text text = TEXT_IN(id.s);
    for (int i = 0; i < object->segment_count && !text.length; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        const void *notes = (const void *)(object->base + segment->p_vaddr);
        if (segment->p_type == PT_NOTE && segment->p_vaddr && object_holds(object, notes))
            add_build_id(&text, notes, segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    return text.cut ? (struct word){""} : id;
}

bool object_is_shim(const struct object *object)
{
    return object_holds(object, object_is_shim);
}

struct address_search {
    const void *address;
    struct object *found;
};

static bool keep_if_holder(const struct object *object, void *data)
{
    const struct address_search *search = data;
    const ElfW(Phdr) *segment = segment_at(object, search->address);
    if (!segment)
        return false;
    *search->found = *object;
    search->found->start = object->base + segment->p_vaddr;
    search->found->end = search->found->start + segment->p_memsz;
    return true;
}

bool object_at(const void *address, struct object *object)
{
    return objects_search(keep_if_holder, &(struct address_search){address, object});
}

/* The loader relocates some of these entries in place and leaves others as offsets. */
static const void *table_of(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        const void *table = (const void *)entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return object_holds(object, table) ? table
                                               : (const void *)(object->base + entry->d_un.d_ptr);
    }
    return NULL;
}

static bool version_fits(const struct object *object, uint32_t index, const char *wanted)
{
    const ElfW(Versym) *versions = table_of(object, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL)
        return true;
    if (!wanted)
        return !(versions[index] & VERSION_HIDDEN);
    const char *strings = table_of(object, DT_STRTAB);
    for (const char *at = table_of(object, DT_VERDEF); at;) {
        const ElfW(Verdef) *definition = (const void *)at;
        const ElfW(Verdaux) *name = (const void *)(at + definition->vd_aux);
        if (definition->vd_ndx == (versions[index] & ~VERSION_HIDDEN))
            return strcmp(strings + name->vda_name, wanted) == 0;
        at = definition->vd_next ? at + definition->vd_next : NULL;
    }
    return false;
}

static void *if_it_defines(const struct object *object, uint32_t index, const char *name,
                           const char *version)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)table_of(object, DT_SYMTAB) + index;
    const char *strings = table_of(object, DT_STRTAB);
    if (symbol->st_shndx == SHN_UNDEF || strcmp(strings + symbol->st_name, name) != 0 ||
        !version_fits(object, index, version))
        return NULL;
    void *address = (void *)(object->base + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

static void *search_gnu_table(const struct object *object, const uint32_t *table, const char *name,
                              const char *version)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = table[0];
    uint32_t first_symbol = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(*table));
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_symbol];
        void *found = (link | 1) == (hash | 1) ? if_it_defines(object, index, name, version) : NULL;
        if (found || link & 1)
            return found;
    }
    return NULL;
}

static void *search_sysv_table(const struct object *object, const uint32_t *table, const char *name,
                               const char *version)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    uint32_t bucket_count = table[0];
    const uint32_t *chains = table + 2 + bucket_count;
    void *found = NULL;
    for (uint32_t index = bucket_count ? table[2 + hash % bucket_count] : 0; index && !found;
         index = chains[index])
        found = if_it_defines(object, index, name, version);
    return found;
}

void *object_symbol(const struct object *object, const char *name, const char *version)
{
    const uint32_t *table = table_of(object, DT_GNU_HASH);
    if (table)
        return search_gnu_table(object, table, name, version);
    table = table_of(object, DT_HASH);
    return table ? search_sysv_table(object, table, name, version) : NULL;
}

struct definition_search {
    const char *name, *version;
    void **found;
    size_t most, count;
    bool past_shim;
};

static bool collect_definition(const struct object *object, void *data)
{
    struct definition_search *search = data;
    void *found = search->past_shim ? object_symbol(object, search->name, search->version) : NULL;
    if (found)
        search->found[search->count++] = found;
    search->past_shim |= object_is_shim(object);
    return search->count == search->most;
}

size_t definitions_after_shim(const char *name, const char *version, void **found, size_t most)
{
    struct definition_search search = {name, version, found, most, 0, false};
    objects_search(collect_definition, &search);
    return search.count;
}

bool is_in_shim(const void *address)
{
    struct object object;
    return object_at(address, &object) && object_is_shim(&object);
}

/* A GNU table does not give it: the last symbol ends the chain of the highest bucket. */
static uint32_t symbol_count(const struct object *object)
{
    const uint32_t *table = table_of(object, DT_GNU_HASH);
    if (!table)
        return (table = table_of(object, DT_HASH)) ? table[1] : 0;
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(*table));
    uint32_t last = 0;
    for (uint32_t i = 0; i < table[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last && !(buckets[table[0] + last - table[1]] & 1))
        last++;
    return last ? last + 1 : 0;
}

const char *object_find_function(const struct object *object,
                                 bool (*is_it)(const struct exported *, void *), void *data)
{
    const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
    const char *strings = table_of(object, DT_STRTAB);
    for (uint32_t i = symbols && strings ? symbol_count(object) : 0; i-- > 0;) {
        struct exported function = {strings + symbols[i].st_name,
                                    object->base + symbols[i].st_value, symbols[i].st_size};
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            is_it(&function, data))
            return function.name;
    }
    return NULL;
}

static bool holds_address(const struct exported *function, void *address)
{
    return (uintptr_t)address - function->start < function->size;
}

const char *object_function_at(const struct object *object, const void *address)
{
    return object_find_function(object, holds_address, (void *)address);
}
