/* Prints the report of a recording, for `warplint report -` to show. */
#include <stdio.h>

#include "tests/support/playback.h"

int main(int count, char **words)
{
    char *text = count == 2 ? recording_text(words[1]) : NULL;
    json_t *report = text ? play(text, NULL) : NULL;
    if (report)
        return json_dumpf(report, stdout, 0) != 0;
    (void)fputs(text ? "play: the recording is broken\n" : "usage: play RECORDING\n", stderr);
    return 2;
}
