#include "analysis/merge/places/symbols.h"

#include <stdlib.h>

struct symbol_range {
    uint64_t start, size;
    const char *name;
    int index; /* in the file's table, where global names follow their local aliases */
};

static int earliest_first(const void *first, const void *second)
{
    const struct symbol_range *a = first;
    const struct symbol_range *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->index, b->index);
}

static void read_once(struct symbols *symbols, Dwfl_Module *module)
{
    if (symbols->by_address)
        return;
    int total = module ? dwfl_module_getsymtab(module) : 0;
    symbols->by_address = ZEROED(struct symbol_range, total > 0 ? (size_t)total : 1);
    for (int i = 1; i < total; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size)
            symbols->by_address[symbols->count++] =
                (struct symbol_range){start, symbol.st_size, name, i};
    }
    qsort(symbols->by_address, symbols->count, sizeof(struct symbol_range), earliest_first);
}

const char *symbols_name_at(struct symbols *symbols, Dwfl_Module *module, uint64_t address)
{
    read_once(symbols, module);
    size_t after = 0;
    for (size_t end = symbols->count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (symbols->by_address[middle].start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    const struct symbol_range *last = after ? &symbols->by_address[after - 1] : NULL;
    return last && address - last->start < last->size ? last->name : "";
}

uint64_t symbols_address_of(struct symbols *symbols, Dwfl_Module *module, const char *name)
{
    read_once(symbols, module);
    if (!symbols->by_name) {
        symbols->by_name = json_object();
        for (size_t i = 0; i < symbols->count; i++) {
            const struct symbol_range *one = &symbols->by_address[i];
            bool is_taken = json_object_get(symbols->by_name, one->name);
            json_object_set_new_nocheck(symbols->by_name, one->name,
                                        json_integer(is_taken ? 0 : (json_int_t)one->start));
        }
    }
    return member_count(symbols->by_name, name);
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->by_address);
    json_decref(symbols->by_name);
}
