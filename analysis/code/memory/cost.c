#include "analysis/code/memory/cost.h"

enum {
    BANKS = 32,
    BANK_BYTES = 4,
};

/* One lane for each piece of memory of this size that the lanes touch. */
static lanes distinct(const uint64_t addresses[WARP_SIZE], lanes active, int bytes)
{
    uint64_t pieces[WARP_SIZE];
    uint64_t highest = 0;
    int count = 0;
    lanes kept = 0;
    for (lanes rest = active; rest; rest &= rest - 1) {
        uint64_t piece = addresses[first_lane(rest)] / (uint64_t)bytes;
        /* Addresses mostly rise with the lane, and then there is nothing to search. */
        int at = piece > highest ? 0 : count;
        while (at && pieces[at - 1] != piece)
            at--;
        if (at)
            continue;
        pieces[count++] = piece;
        highest = piece > highest ? piece : highest;
        kept |= 1U << first_lane(rest);
    }
    return kept;
}

struct cost cost_in_pieces(const uint64_t addresses[WARP_SIZE], lanes active, int bytes,
                           int piece_bytes)
{
    int wanted_bytes = lane_count(distinct(addresses, active, bytes)) * bytes;
    return (struct cost){lane_count(distinct(addresses, active, piece_bytes)),
                         (wanted_bytes + piece_bytes - 1) / piece_bytes};
}

static bool lanes_pair_up(const uint64_t addresses[WARP_SIZE], lanes active, int distance)
{
    for (lanes rest = active; rest; rest &= rest - 1) {
        int lane = first_lane(rest);
        if (active >> (lane ^ distance) & 1 && addresses[lane] != addresses[lane ^ distance])
            return false;
    }
    return true;
}

/* Lanes that want the same word share it. A wide access takes neighbouring banks together. */
static int passes(const uint64_t addresses[WARP_SIZE], lanes group, int bytes)
{
    int wanted[BANKS] = {0};
    int most = 0;
    for (lanes rest = distinct(addresses, group, bytes); rest; rest &= rest - 1) {
        uint64_t bank =
            addresses[first_lane(rest)] % ((uint64_t)BANKS * BANK_BYTES) / (uint64_t)bytes;
        most = ++wanted[bank] > most ? wanted[bank] : most;
    }
    return most;
}

/*
 * A pass moves 128 bytes, so 8-byte accesses go by half warps and 16-byte ones by quarters. If the
 * lanes ask for the same address in pairs, twice as many go together.
 */
struct cost cost_in_wavefronts(const uint64_t addresses[WARP_SIZE], lanes active, int bytes,
                               bool is_matrix)
{
    bytes = bytes < BANK_BYTES ? BANK_BYTES : bytes;
    int together = BANKS * BANK_BYTES / bytes;
    if (together < WARP_SIZE && !is_matrix &&
        (lanes_pair_up(addresses, active, 1) || lanes_pair_up(addresses, active, 2)))
        together *= 2;
    struct cost cost = {0};
    for (int first = 0; first < WARP_SIZE; first += together) {
        lanes group = active & ALL_LANES >> (WARP_SIZE - together) << first;
        cost.used += passes(addresses, group, bytes);
        cost.fewest += group != 0;
    }
    return cost;
}
