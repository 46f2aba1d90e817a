/* Writes what a command has made, to a file or to stdout, for as few readers as suit it. */
#pragma once

#include "analysis/base/text.h"

enum readers {
    READERS_BY_UMASK,     /* it is made for other programs and people to read */
    READERS_OWNER,        /* as with reports; a file that is replaced keeps its mode */
    READERS_ALWAYS_OWNER, /* it quotes source, so a file that is there already becomes private too
                           */
};

/* Like `print`, but to `path` if that is not NULL. */
int print_to(const char *path, struct text *out, enum readers readers);
