#include "shim/track/required_blocks.h"

#include <elf.h>
#include <string.h>

/* NVIDIA does not document these; they are as ptxas writes them. */
enum {
    INFO_SECTION = 0x70000000,
    FORMAT_WITH_BYTES = 4,
    ATTRIBUTE_PARAMETERS = 0x0a, /* which tells a kernel from other functions */
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
};

struct attribute {
    uint8_t format, id;
    uint16_t size;
};

static bool has_attribute(const char *info, size_t size, unsigned id)
{
    struct attribute attribute;
    for (size_t at = 0; fits(at, sizeof(attribute), size);) {
        memcpy(&attribute, info + at, sizeof(attribute));
        if (attribute.id == id)
            return true;
        at += sizeof(attribute) + (attribute.format == FORMAT_WITH_BYTES ? attribute.size : 0);
    }
    return false;
}

/* With `in_all`, it stops at the first kernel that has none, so a large library is hardly read. */
static bool finds_required_block(const char *bytes, size_t available, bool in_all)
{
    Elf64_Ehdr file;
    Elf64_Shdr section;
    bool found = false;
    if (available < sizeof(file) || bytes[EI_CLASS] != ELFCLASS64)
        return false;
    memcpy(&file, bytes, sizeof(file));
    if (!fits(file.e_shoff, file.e_shnum * sizeof(section), available))
        return false;
    for (size_t i = 0; i < file.e_shnum; i++) {
        memcpy(&section, bytes + file.e_shoff + i * sizeof(section), sizeof(section));
        if (section.sh_type != INFO_SECTION || !fits(section.sh_offset, section.sh_size, available))
            continue;
        const char *info = bytes + section.sh_offset;
        if (has_attribute(info, section.sh_size, ATTRIBUTE_REQUIRED_BLOCK))
            found = true;
        else if (in_all && has_attribute(info, section.sh_size, ATTRIBUTE_PARAMETERS))
            return false;
    }
    return found;
}

enum block_source blocks_of_cubin(const char *bytes, size_t available)
{
    return finds_required_block(bytes, available, false) ? BLOCKS_REQUIRED : BLOCKS_OF_LAUNCHES;
}

/* nvcc gives tile kernels a fatbin of their own, which has no PTX. */
enum block_source blocks_of_fatbin(const char *bytes, size_t size, const struct build *build)
{
    if (build->has_ptx)
        return BLOCKS_OF_LAUNCHES;
    struct fatbin fatbin = fatbin_open(bytes, size);
    for (struct code code; fatbin_next(&fatbin, &code);)
        if (code.kind == CODE_CUBIN && code.packing == PACKING_NONE)
            return finds_required_block(code.bytes, code.size, true) ? BLOCKS_REQUIRED
                                                                     : BLOCKS_OF_LAUNCHES;
    return BLOCKS_UNREADABLE;
}

enum block_source blocks_of_ptx(const char *text, size_t length)
{
    return memmem(text, length, ".reqntid", strlen(".reqntid")) ? BLOCKS_REQUIRED
                                                                : BLOCKS_OF_LAUNCHES;
}

bool is_tile_bytecode(const char *bytes, size_t available)
{
    static const char magic[] = "\177TileIR";
    return available >= sizeof(magic) && strncmp(bytes, magic, sizeof(magic)) == 0;
}
