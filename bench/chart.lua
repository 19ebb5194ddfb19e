-- bench/chart.lua PAGE: an SVG of the algorithms' times in the page's tables, on standard output.

local ROWS, PEERS = { "map", "sum", "scan", "sort" }, { "clbuild", "PyOpenCL", "CuPy", "NumPy" }
local COLOURS = { clbuild = "#1b6ac9", PyOpenCL = "#d9822b", CuPy = "#7a8691", NumPy = "#7a8691" }
local PANEL, LEFT, LONGEST, BAR = 420, 50, 230, 15

local function cells(line)
  local found = {}
  for cell in line:gmatch "|([^|]*)%f[|]" do
    found[#found + 1] = cell:match "^%s*(.-)%s*$"
  end
  return found
end

local panels, heading, columns = {}, nil, nil
for line in io.lines(arg[1]) do
  local row = cells(line)
  heading = line:match "^## (.*)" or heading
  if row[2] == "clbuild" then
    columns = row
  elseif row[1] == ROWS[1] and heading:find "elements" then
    panels[#panels + 1] = { title = heading }
  end
  local panel = panels[#panels]
  for i = 2, panel and panel.title == heading and #row or 0 do
    panel[row[1] .. columns[i]] = row[i]:match "^[%d.]+ %S+"
  end
end

local function milliseconds(text)
  return tonumber(text:match "%S+") / (text:find "µs" and 1000 or 1)
end

local function label(x, y, text)
  print(('<text x="%.0f" y="%d">%s</text>'):format(x, y, text))
end

print(
  ('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="300" font-family="sans-serif" font-size="12">'):format(
    PANEL * #panels
  )
)
print '<rect width="100%" height="100%" fill="white"/>'
for number, panel in ipairs(panels) do
  local x = PANEL * (number - 1) + 10
  label(x, 20, panel.title .. ": time, each group to its own scale")
  for place, name in ipairs(ROWS) do
    local y, slowest = 62 * place - 22, 0
    for _, peer in ipairs(PEERS) do
      slowest = math.max(slowest, milliseconds(panel[name .. peer] or "0"))
    end
    label(x, y + 12, slowest > 0 and name or name .. ": not measured")
    for _, peer in ipairs(PEERS) do
      local time = panel[name .. peer]
      if time then
        local width = LONGEST * milliseconds(time) / slowest
        print(
          ('<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>'):format(
            x + LEFT,
            y,
            width,
            BAR,
            COLOURS[peer]
          )
        )
        label(x + LEFT + width + 5, y + 12, peer .. " " .. time)
        y = y + BAR + 2
      end
    end
  end
end
print "</svg>"
