/* Reports with stacks and stalls. */
#pragma once

#include "tests/analysis/merge/made_reports.h"

/* `stacked RANK NAME` prints a report whose GPU idles for 600 ms, 500 of them under `main`. */
#define STACKED                                                                                  \
    MADE "stacked() { made rank=$1 | python3 -c '\n"                                             \
         "import json, sys\n"                                                                    \
         "report, rank, name = json.load(sys.stdin), int(sys.argv[1]), sys.argv[2]\n"            \
         "def frame(number, name, ms, **more):\n"                                                \
         "    return dict(id=number, function=name, file=\"/src/train.py\", line=number, "       \
         "idle_ns=ms * 10**6, **more)\n"                                                         \
         "report[\"stacks\"] = [frame(1, \"main\", 100), frame(2 + rank, name, 300, caller=1, "  \
         "cause=\"file-io\"),\n"                                                                 \
         "    dict(id=9, caller=1, state=\"garbage collection\", idle_ns=10**8)]\n"              \
         "report[\"stalls\"] = [dict(epoch_ns=86400 * 10**9, ns=(rank + 1) * 10**8, rank=rank, " \
         "cause=\"file-io\",\n"                                                                  \
         "    site=dict(python_file=\"train.py\", python_line=2))]\n"                            \
         "report[\"time\"].update(host_causes=[dict(name=\"file-io\", ns=3 * 10**8)], "          \
         "step_median_ns=10**7, step_p99_ns=10**8)\n"                                            \
         "json.dump(report, sys.stdout)' \"$@\"; }\n"                                            \
         "mkdir r; stacked 0 save >r/a.json\n"
