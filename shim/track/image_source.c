#include "shim/track/image_source.h"

#include <link.h>
#include <string.h>

#include "shim/os/objects.h"
#include "shim/process/identity.h"
#include "shim/track/required_blocks.h"

/* As __fatBinC_Wrapper_t of fatbinary_section.h, which is what the runtime passes. */
struct wrapper {
    uint32_t magic, version;
    const char *fatbin;
};

#define WRAPPER_MAGIC 0x466243b1

static bool begins(const char *bytes, size_t available, const void *magic)
{
    return available >= 4 && strncmp(bytes, magic, 4) == 0;
}

static bool describe_fatbin(struct image_source *source, size_t available)
{
    source->size = fatbin_size(source->bytes, available);
    if (!source->size || source->size > available)
        return false;
    struct fatbin fatbin = fatbin_open(source->bytes, source->size);
    for (struct code code; fatbin_next(&fatbin, &code);)
        build_add(&source->build, &code);
    source->build.blocks = blocks_of_fatbin(source->bytes, source->size, &source->build);
    /* The driver took it, so an entry that we cannot read may be the machine code. */
    return fatbin.at == fatbin.end;
}

/* A cubin in memory need not be aligned, so its headers are copied out. Its table of sections comes
 * after all that they hold. */
static void describe_cubin(struct image_source *source, size_t available)
{
    const char *bytes = source->bytes;
    Elf64_Ehdr file;
    Elf64_Shdr names;
    if (available < sizeof(file) || bytes[EI_CLASS] != ELFCLASS64)
        return;
    memcpy(&file, bytes, sizeof(file));
    if (file.e_shstrndx >= file.e_shnum ||
        !fits(file.e_shoff, file.e_shnum * sizeof(names), available))
        return;
    memcpy(&names, bytes + file.e_shoff + file.e_shstrndx * sizeof(names), sizeof(names));
    if (!fits(names.sh_offset, names.sh_size, available))
        return;
    const char *list = bytes + names.sh_offset;
    source->size = file.e_shoff + file.e_shnum * sizeof(names);
    source->build.debug =
        memmem(list, names.sh_size, DEBUG_CUBIN_SECTION, sizeof(DEBUG_CUBIN_SECTION));
    source->is_cubin_with_ptx =
        memmem(list, names.sh_size, PTX_CUBIN_SECTION, sizeof(PTX_CUBIN_SECTION));
}

static bool describe_ptx(struct image_source *source, size_t available)
{
    source->size =
        available == SIZE_MAX ? strlen(source->bytes) : strnlen(source->bytes, available);
    const char *end = source->bytes + source->size;
    const char *target = memmem(source->bytes, source->size, ".target", strlen(".target"));
    if (!target)
        return false;
    const char *line_end = memchr(target, '\n', (size_t)(end - target));
    size_t length = (size_t)((line_end ? line_end : end) - target);
    source->build = (struct build){.debug = memmem(target, length, "debug", strlen("debug")),
                                   .has_ptx = true,
                                   .bare_ptx = true,
                                   .blocks = blocks_of_ptx(source->bytes, source->size)};
    return true;
}

bool image_source_describe(struct image_source *source, const void *code, size_t available)
{
    *source = (struct image_source){.bytes = code};
    if (available == SIZE_MAX && begins(code, available, &(uint32_t){WRAPPER_MAGIC})) {
        struct wrapper wrapper;
        memcpy(&wrapper, code, sizeof(wrapper));
        source->bytes = wrapper.fatbin;
    }
    if (!source->bytes)
        return false;
    if (begins(source->bytes, available, &(uint32_t){FATBIN_MAGIC}))
        return describe_fatbin(source, available);
    if (is_tile_bytecode(source->bytes, available)) {
        source->build.blocks = BLOCKS_REQUIRED;
        return true;
    }
    if (!begins(source->bytes, available, ELFMAG))
        return describe_ptx(source, available);
    describe_cubin(source, available);
    source->build.blocks = blocks_of_cubin(source->bytes, available);
    return true;
}

/* What lies in a writable segment may differ from the file. */
void image_source_locate(struct image_source *source)
{
    struct object object;
    if (!object_at(source->bytes, &object))
        return;
    for (int i = 0; i < object.segment_count; i++) {
        const ElfW(Phdr) *segment = &object.segments[i];
        uintptr_t within = (uintptr_t)source->bytes - object.base - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            within < segment->p_filesz) {
            source->path = object.path[0] ? object.path : identity_program();
            source->offset = segment->p_offset + within;
            source->build_id = object_build_id(&object);
        }
    }
}
