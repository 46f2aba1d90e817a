#include "analysis/base/escape.h"

size_t utf8_decode(const char *at, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf8   ? 0
                    : *code >= 0xf0 ? 4
                    : *code >= 0xe0 ? 3
                    : *code >= 0xc0 ? 2
                                    : 0;
    *code &= 0x7fU >> length;
    size_t read = 1;
    for (; read < length && (bytes[read] & 0xc0) == 0x80; read++)
        *code = *code << 6 | (bytes[read] & 0x3fU);
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    if (read == length && *code >= smallest[length] && *code < NOT_UTF8 && !surrogate)
        return length;
    *code = NOT_UTF8;
    return 1;
}

/* Characters that a terminal obeys instead of showing. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void escape_json(struct text *out, const char *string)
{
    text_add(out, "\"");
    while (*string) {
        size_t plain = 0;
        while (string[plain] >= ' ' && string[plain] <= '~' && string[plain] != '"' &&
               string[plain] != '\\')
            plain++;
        text_add_bytes(out, string, plain);
        if (!*(string += plain))
            break;
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (code == '"' || code == '\\')
            text_addf(out, "\\%c", *string);
        else if (code == NOT_UTF8 || is_control(code))
            text_addf(out, "\\u%04x", code == NOT_UTF8 ? 0xfffd : code);
        else
            text_add_bytes(out, string, length);
        string += length;
    }
    text_add(out, "\"");
}

void escape_terminal(struct text *out, const char *string)
{
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        if (code != NOT_UTF8 && !is_control(code))
            text_add_bytes(out, string, length);
        else
            for (size_t i = 0; i < length; i++)
                text_addf(out, "\\x%02x", (unsigned char)string[i]);
        string += length;
    }
}
