# shellcheck shell=bash
# For scripts that run `warplint top` in a real terminal, with a tmux server of their own.

export LANG=C.UTF-8
started=()
export top_with_pid="sh -c 'echo \$\$ >pid; exec warplint top r'"
trap 'kill -KILL "${started[@]}" 2>/dev/null || true; t kill-server 2>/dev/null || true' EXIT

t() {
    tmux -S "$HOME/tmux" -f /dev/null "$@"
}

# terminal WIDTH HEIGHT COMMAND. The window outlasts the command, and then says how that ended.
terminal() {
    t new-session -d -x "$1" -y "$2" \
        "stty -g >before; $3; s=\$?; stty -g >after; echo \"status \$s\"; exec sleep 60"
}

screen() {
    t capture-pane -p "$@"
}

press() {
    t send-keys "$@"
}

give_up() {
    echo "$1" >&2
    screen >&2
    exit 1
}

# Runs a command until it succeeds, for up to 30 s.
await() {
    local end=$((SECONDS + 30))
    until "$@"; do
        ((SECONDS < end)) || give_up "never true: $*"
        sleep 0.05
    done
}

shows() {
    grep -qE -- "$1" <<<"$(screen)"
}

see() {
    await shows "$1"
}

never() {
    ! "$@" || give_up "true, but should not be: $*"
}

# The row under the cursor is in reverse video.
is_chosen() {
    grep -qE -- $'\033\\[([0-9]+;)*7m.*'"$1" <<<"$(screen -e)"
}

# rank NUMBER PROGRAM... starts a process of a job that reports to r/.
rank() {
    RANK=$1 WARPLINT_DIR=${folder:-r} LD_PRELOAD=$SHIM "${@:2}" >/dev/null 2>&1 &
    started[$1]=$!
}

made() {
    python3 "$TREE/tests/analysis/top/made_job.py" "$@"
}
