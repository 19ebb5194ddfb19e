-- "Did you mean ...?"

local suggest = {}

local LONGEST_NAME = 128

-- What NumPy calls our types.
local SYNONYMS = {
  float16 = "half",
  float32 = "float",
  float64 = "double",
  complex64 = "float2",
  complex128 = "double2",
  bool = "uchar",
  int8 = "char",
  int16 = "short",
  int32 = "int",
  int64 = "long",
  uint8 = "uchar",
  uint16 = "ushort",
  uint32 = "uint",
  uint64 = "ulong",
}

---Edits from one to the other, a swap of neighbours counting as one.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local before, previous = {}, {}
  for j = 0, #b do
    previous[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      local changed = a:byte(i) == b:byte(j) and 0 or 1
      row[j] = math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + changed)
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], before[j - 2] + 1)
      end
    end
    before, previous = previous, row
  end
  return previous[#b]
end

---@param name string
---@param candidates string[]
---@return string? nearest nil if none is close
function suggest.nearest(name, candidates)
  if #name > LONGEST_NAME then
    return nil
  end
  local wanted = name:lower()
  for _, candidate in ipairs(candidates) do
    if candidate == SYNONYMS[wanted:gsub("_t$", "")] then
      return candidate
    end
  end
  local best, best_distance = nil, math.max(2, #name // 3) + 1
  for _, candidate in ipairs(candidates) do
    local other = candidate:lower():sub(1, LONGEST_NAME)
    local edits = distance(wanted, other)
    local shares_part = math.min(#wanted, #other) >= 4
      and (other:find(wanted, 1, true) or wanted:find(other, 1, true))
    local score = shares_part and math.min(edits, 2.5) or edits
    if score < best_distance and (edits < math.max(#wanted, #other)) then
      best, best_distance = candidate, score
    end
  end
  return best
end

return suggest
