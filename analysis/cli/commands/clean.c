#include <limits.h>

#include "analysis/cli/cli.h"
#include "analysis/cli/temporary.h"

enum {
    KEEP
};

static int run(const struct arguments *arguments)
{
    int kept = 0;
    if (!option_number(arguments, KEEP, 0, INT_MAX, &kept))
        return EXIT_USAGE;
    inform("removed %s", word_count(temporary_prune((size_t)kept), "folder", "folders").s);
    return EXIT_FINE;
}

COMMAND(clean) = {
    .name = "clean",
    .place = {GROUP_HOUSE, 20},
    .examples = {{"--keep 3", "remove all but the three newest"}},
    .summary = "remove the temporary folders of reports that earlier runs have left",
    .run = run,
    .options = {[KEEP] = {"keep", "N", "keep the newest N folders (0)"}},
};
