#include "analysis/formats/sarif/messages.h"

#include <ctype.h>

#include "analysis/base/escape.h"

#define LINK_MARKS "\\[]"
/* GitHub also makes something of @name, #12, :smile:, $x$ and a bare address. */
#define MARKDOWN_MARKS "\\[]`*_<>&~|#@:$."

static void add_escaped(struct text *out, const char *words, const char *marks)
{
    struct text safe = {0};
    escape_terminal(&safe, words);
    for (const char *at = safe.data; at && *at; at++) {
        if (strchr(marks, *at))
            text_add(out, "\\");
        /* {0} would be a placeholder. */
        if (*at == '{' || *at == '}')
            text_add_bytes(out, at, 1);
        text_add_bytes(out, at, 1);
    }
    text_free(&safe);
}

/* Brackets are left alone, as in a[i], unless they could make a link. */
static void add_plain(struct text *out, const char *words)
{
    add_escaped(out, words, strstr(words, "](") ? LINK_MARKS : "");
}

static void start_line(struct message *message, const char *opening)
{
    text_addf(&message->plain, "%s%s", message->plain.length ? "\n" : "", opening);
    text_addf(&message->markdown, "%s%s", message->markdown.length ? "\n\n" : "", opening);
}

void message_add(struct message *message, const char *label, const char *words)
{
    if (!*words)
        return;
    start_line(message, label);
    add_plain(&message->plain, words);
    add_escaped(&message->markdown, words, MARKDOWN_MARKS);
}

void message_link(struct message *message, const char *words, size_t id)
{
    start_line(message, "see: [");
    add_escaped(&message->plain, words, LINK_MARKS);
    add_escaped(&message->markdown, words, MARKDOWN_MARKS);
    text_addf(&message->plain, "](%zu)", id);
    text_addf(&message->markdown, "](%zu)", id);
}

json_t *message_finish(struct message *message)
{
    json_t *object = json_pack("{so so}", "text", value_string(message->plain.data), "markdown",
                               value_string(message->markdown.data));
    text_free(&message->plain);
    text_free(&message->markdown);
    return object;
}

json_t *message_of(const char *words)
{
    struct text plain = {0};
    add_plain(&plain, words);
    json_t *object = json_pack("{so}", "text", value_string(plain.data));
    text_free(&plain);
    return object;
}

json_t *uri_of(const char *path)
{
    struct text uri = {0};
    text_add(&uri, *path == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        text_addf(&uri, (*at < 0x80 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X",
                  *at);
    json_t *value = value_string(uri.data);
    text_free(&uri);
    return value;
}
