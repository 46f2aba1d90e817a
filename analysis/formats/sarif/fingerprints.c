#include "analysis/formats/sarif/fingerprints.h"

#include <inttypes.h>

#include "analysis/base/escape.h"
#include "analysis/report/fields.h"

#define FNV_START UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Of GitHub's hash of a line. */
enum {
    HASHED_UNITS = 100,
    MULTIPLIER = 37,
    END_OF_FILE = 0xffff,
};

static bool is_blank(uint32_t character)
{
    return character == ' ' || character == '\t';
}

/* FNV-1a, without blanks, so that code may be indented anew. A newline ends each part. */
static uint64_t with_part(uint64_t hash, struct span part)
{
    for (size_t i = 0; i < part.length; i++)
        if (!is_blank((unsigned char)part.at[i]))
            hash = (hash ^ (unsigned char)part.at[i]) * FNV_PRIME;
    return (hash ^ '\n') * FNV_PRIME;
}

static uint64_t with_number(uint64_t hash, uint64_t number)
{
    return with_part(hash, span_of(word_decimal((double)number, 0).s));
}

static uint64_t hash_of_text(const struct source *source, uint64_t line)
{
    return with_part(FNV_START, source->lines.items[line - 1]);
}

/* The UTF-16 unit at `*at`, which moves on. `*pending` holds the second of a pair. */
static uint32_t take_unit(const char **at, uint32_t *pending)
{
    uint32_t code = *pending;
    *pending = 0;
    if (code)
        return code;
    *at += utf8_decode(*at, &code);
    if (code == '\r') {
        *at += **at == '\n';
        return '\n';
    }
    if (code <= 0xffff || code == NOT_UTF8)
        return code == NOT_UTF8 ? 0xfffd : code;
    *pending = 0xdc00 | (code & 0x3ff);
    return 0xd800 | (code - 0x10000) >> 10;
}

/*
 * The only fingerprint that GitHub reads: a polynomial over the hundred units that are not blank
 * from the start of the line. Its upload action works this out too, and warns if the two differ.
 */
static uint64_t hash_as_github(const struct source *source, uint64_t line)
{
    const char *at = source->lines.items[line - 1].at;
    uint32_t pending = 0;
    uint32_t filler = END_OF_FILE;
    uint64_t hash = 0;
    for (int i = 0; i < HASHED_UNITS; i++) {
        at += pending ? 0 : strspn(at, " \t");
        bool has_ended = !*at && !pending;
        hash = hash * MULTIPLIER + (has_ended ? filler : take_unit(&at, &pending));
        filler = has_ended ? 0 : filler;
    }
    return hash;
}

/* Which of the lines with its hash it is, from 1. */
static uint64_t turn_of(const struct source *source, uint64_t line,
                        uint64_t (*hash_of)(const struct source *source, uint64_t line))
{
    uint64_t hash = hash_of(source, line);
    uint64_t turn = 0;
    for (uint64_t i = 1; i <= line; i++)
        turn += hash_of(source, i) == hash;
    return turn;
}

static uint64_t with_place(uint64_t hash, const json_t *finding, struct source *source,
                           uint64_t line)
{
    hash =
        with_part(hash, span_of(source->relative ? source->relative : base_name(source->recorded)));
    if (!line)
        return with_part(
            hash, span_of(member_string(json_object_get(finding, NAME(site)), NAME(function))));
    if (!source_read(source, line))
        return with_number(hash, line);
    return with_number(with_part(hash, source->lines.items[line - 1]),
                       turn_of(source, line, hash_of_text));
}

/* A kernel's first launch, and the worst case among streams, may be elsewhere in the next run. */
static uint64_t identity_of(const json_t *finding, struct source *source, uint64_t line)
{
    uint64_t hash = with_part(FNV_START, span_of(member_string(finding, NAME(rule))));
    hash = with_part(hash, span_of(member_string(finding, NAME(cause))));
    if (rests_on_timing(finding))
        return hash;
    hash = with_part(hash, span_of(member_string(finding, NAME(kernel))));
    if (member_known(finding, NAME(kernel)))
        return member_known(finding, NAME(line)) ? with_place(hash, finding, source, line) : hash;
    hash =
        with_part(hash, span_of(member_string(json_object_get(finding, NAME(site)), NAME(call))));
    return with_place(hash, finding, source, line);
}

static json_t *numbered(uint64_t hash, uint64_t turn)
{
    return json_sprintf("%" PRIx64 ":%" PRIu64, hash, turn);
}

json_t *fingerprints_of(const json_t *finding, struct source *source, uint64_t line, json_t *seen)
{
    uint64_t hash = identity_of(finding, source, line);
    struct word key;
    struct text text = TEXT_IN(key.s);
    text_addf(&text, "%" PRIx64, hash);
    add_count(seen, key.s, 1);
    json_t *own = numbered(hash, member_count(seen, key.s));
    json_t *of_line =
        line && source_read(source, line)
            ? numbered(hash_as_github(source, line), turn_of(source, line, hash_as_github))
            : json_incref(own);
    return json_pack("{so so}", "warplint/v1", own, "primaryLocationLineHash", of_line);
}
