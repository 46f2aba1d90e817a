#include "analysis/time/pieces.h"

#include <stdlib.h>
#include <string.h>

static uint64_t start_of(const struct pieces *pieces, uint64_t at)
{
    uint64_t bin_start = at - at % bin_width(pieces);
    return at >= pieces->cut_at ? longer(bin_start, pieces->cut_at) : bin_start;
}

uint64_t pieces_end_of(const struct pieces *pieces, uint64_t at)
{
    uint64_t bin_end = at - at % bin_width(pieces) + bin_width(pieces);
    return at < pieces->cut_at ? shorter(bin_end, pieces->cut_at) : bin_end;
}

/* Of the first cell whose key is not below `key`. */
static uint32_t index_of(const struct piece_of_time *piece, uint64_t key)
{
    uint32_t low = 0;
    for (uint32_t high = piece->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (piece->cells[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(struct piece_of_time *piece)
{
    if (piece->count < piece->room)
        return true;
    uint32_t room = piece->room + piece->room / 2 + 4;
    struct cell *cells = realloc(piece->cells, room * sizeof(*cells));
    if (!cells)
        return false;
    piece->cells = cells;
    piece->room = room;
    return true;
}

static bool add_cell(struct pieces *pieces, struct piece_of_time *piece, struct cell cell)
{
    uint32_t index = index_of(piece, cell.key);
    if (index < piece->count && piece->cells[index].key == cell.key) {
        struct cell *sum = &piece->cells[index];
        sum->value = cell.key & PEAK_KEY ? longer(sum->value, cell.value) : sum->value + cell.value;
        sum->polls += cell.polls;
        return true;
    }
    if (pieces->cell_count >= MOST_CELLS || !make_room(piece))
        return false;
    memmove(piece->cells + index + 1, piece->cells + index, (piece->count - index) * sizeof(cell));
    piece->cells[index] = cell;
    piece->count++;
    pieces->cell_count++;
    return true;
}

static void join(struct pieces *pieces, struct piece_of_time *into, struct piece_of_time *later)
{
    pieces->cell_count -= later->count;
    for (uint32_t i = 0; i < later->count; i++)
        pieces->lost_cells += !add_cell(pieces, into, later->cells[i]);
    free(later->cells);
    *later = (struct piece_of_time){0};
}

/* After the grid or the cut has changed. */
static void regroup(struct pieces *pieces)
{
    size_t kept = 0;
    for (struct piece_of_time *one = pieces->rows; one < pieces->rows + pieces->count; one++) {
        one->from = start_of(pieces, one->from);
        if (kept && pieces->rows[kept - 1].from == one->from)
            join(pieces, &pieces->rows[kept - 1], one);
        else
            pieces->rows[kept++] = *one;
    }
    pieces->count = kept;
}

void pieces_reach(struct pieces *pieces, uint64_t at)
{
    while (at / BINS >= bin_width(pieces) ||
           (pieces->cell_count > USUAL_CELLS && pieces->count > 2)) {
        pieces->doublings++;
        regroup(pieces);
    }
}

void pieces_cut(struct pieces *pieces, uint64_t at)
{
    pieces->cut_at = at;
    regroup(pieces);
}

static struct piece_of_time *piece_at(struct pieces *pieces, uint64_t at)
{
    uint64_t from = start_of(pieces, at);
    size_t index = pieces->count;
    while (index && pieces->rows[index - 1].from >= from)
        index--;
    struct piece_of_time *piece = &pieces->rows[index];
    if (index == pieces->count || piece->from != from) {
        memmove(piece + 1, piece, (pieces->count++ - index) * sizeof(*piece));
        *piece = (struct piece_of_time){from};
    }
    return piece;
}

void pieces_add(struct pieces *pieces, uint64_t at, struct cell cell)
{
    pieces_reach(pieces, at);
    pieces->lost_cells += !add_cell(pieces, piece_at(pieces, at), cell);
}
