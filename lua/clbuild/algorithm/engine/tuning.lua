-- Every number that was chosen for speed alone. Any positive value gives right results, within the
-- limits that the comments state.

---@class clbuild.Tuning
return {
  -- This one cannot change alone: the wide sort has a work item for each of a byte's 256 values.
  widest_group = 256,
  -- So many groups for each compute unit keep the whole device busy.
  groups_per_unit = 8,
  -- The sizes that one form of a call stays prepared for.
  sizes_per_form = 128,

  -- The elements that a work item takes, in a kernel's wide form and in its narrow one.
  items = {
    map = { wide = 4, narrow = 16384 },
    sum = { wide = 16, narrow = 65536 },
    extreme = { wide = 16, narrow = 32768 },
    axis = { wide = 8, narrow = 1 },
    take = { wide = 1, narrow = 16384 },
    positions = { wide = 4, narrow = 16384 },
    tally = { wide = 16, narrow = 1 },
    tally_runs = { wide = 32, narrow = 4096 },
    random = { wide = 8, narrow = 1024 },
  },

  -- On a driver that limits a work item's turns of all loops together, code with loops of its own gets
  -- shorter runs. Totals take longer ones than a map, since one work item then joins them all.
  items_beside_loops = { map = 1, other = 256 },
  short_reduction_share = 16384,

  -- A GPU's widest load: a power of two, up to 16.
  load_bytes = 16,
  reduce = { groups_per_unit = 8, least_loads = 2 },

  axis = {
    groups_per_unit = 8,
    -- A GPU's work item takes at least so many elements of a row.
    row_items = 8,
    most_columns = 2048,
    -- Elements for one work item of a CPU. Columns take more, since each piece leaves a row of totals.
    row_share = 1 << 14,
    column_share = 1 << 19,
    -- Totals that one work item of a CPU joins.
    join_share = 1024,
    -- Rows shorter than this have a kernel for their length, in which one work item takes each.
    short_row = 16,
  },

  scan = {
    -- By the bytes of a total, so that a tile fits in 32 KiB of local memory. Each must be odd.
    wide_items = { [1] = 27, [2] = 27, [4] = 27, [8] = 7, [16] = 5 },
    narrow_items = 16384,
    -- The same along rows, where a tile holds whole ones. These suit rows whose length is a power of two.
    row_items = { [1] = 17, [2] = 17, [4] = 17, [8] = 9, [16] = 5 },
    -- With fewer work items than this for each compute unit, a GPU cuts columns in pieces.
    columns_per_unit = 512,
    most_pieces = 1 << 14,
    -- The columns whose totals one work item of a CPU keeps, and the most slices that it takes.
    most_columns = 1024,
    column_length = 1 << 14,
    -- The loads that a work item has in flight.
    batch = 8,
  },

  filter = {
    -- The loads that a work item has in flight as it marks elements, and as it moves them. Each divides 32.
    marks_at_once = 16,
    moves_at_once = 4,
  },

  sort = {
    -- A CPU's share of the keys is this many times the size of its counts, so those add under 5%.
    data_per_count = 20,
    -- The share on a driver that cuts loops short.
    short_share = 8192,
    -- The keys that a GPU's work item has registers for.
    most_items = 32,
    -- The tiles of one launch, for each compute unit. Each needs 1 KiB for its status.
    tiles_per_unit = 128,
    -- The keys that a GPU's work item merges. An odd number spreads them over local memory's banks.
    merged_items = 17,
    -- A CPU sorts so many keys in its cache, and first splits more into buckets.
    cached_keys = 1 << 16,
    -- The keys in the rows that one work item of a CPU sorts.
    row_share = 1 << 14,
  },

  tally = {
    -- A GPU's table in local memory, and so many groups with one for each compute unit. The small one is
    -- for so few cells that it holds all their copies.
    small = { local_bytes = 16 << 10, groups_per_unit = 6 },
    large = { local_bytes = 32 << 10, groups_per_unit = 5 },
    most_copies = 16, -- a power of two
    -- A table of up to so many times that size keeps its first cells there.
    most_spill = 16,
    -- Atomics on one line of the cache take turns, so a table in global memory is copied up to so many cells.
    spread_cells = 3 << 19,
    -- With so many copies of each cell there, equal keys collide no more often than random ones do.
    enough_copies = 8,
    -- Each further table needs this many values for each of its cells, to pay for joining it.
    values_per_cell = 4,
    -- Sorting the values is quicker than a table with more cells than this, and than so many for each.
    few_cells = 1 << 16,
    cells_per_value = 8,
    -- The values or cells that a work item takes, on a driver that cuts loops short.
    short_share = 8192,
    -- Fewer keys are sorted without a look at their range.
    many_keys = 1 << 12,
  },

  transpose = { side = 32 },
}
