#!/bin/bash
# Checks the structure of the source: a folder includes only from itself and those before it, no
# modules include each other in a cycle, and no folder grows too large. A module is a .c file with
# its header. The argument is the tree, if it is not this one.
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

layers=(
    analysis/{base,gpu,code,time,run,findings,rules,pipeline,report,merge,diff,formats,top,cli}
    shim/{os,driver,process,stacks,callsite,track,timing,ranks,output,api,hooks,intercept}
)
# The shim needs only libc, so it may not reach these.
tools='^analysis/(merge|diff|formats|top|cli)/'
most_modules=20

sources() {
    find analysis shim -name '*.[chS]' -o -name '*.def'
}

# A line "file header" for each inclusion.
includes() {
    sources | xargs grep -HE '^#include "' | sed -E 's/:#include "([^"]*)".*/ \1/'
}

status=0
includes | awk -v layers="${layers[*]}" -v tools="$tools" '
    function layer(path, parts) { split(path, parts, "/"); return rank[parts[1] "/" parts[2]] }
    BEGIN { for (n = split(layers, names); n; n--) rank[names[n]] = n }
    !layer($1) || !layer($2) { print $1 ": it, or " $2 ", is in no layer"; bad = 1; next }
    layer($2) > layer($1) || ($1 ~ /^shim/ && $2 ~ tools) { print $1 ": may not include " $2; bad = 1 }
    END { exit bad }' || status=1
includes | sed -E 's/\.[chS]( |$)/\1/g' | tsort >/dev/null || status=1
sources | sed -nE 's/\.[cS]$//p' | xargs dirname | sort | uniq -c |
    awk -v most=$most_modules '$1 > most { print $2 " has " $1 " modules"; bad = 1 } END { exit bad }' ||
    status=1
exit $status
