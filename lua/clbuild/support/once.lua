-- Values that cost something to learn, and are seldom wanted.

---@generic T
---@param learn fun(): T
---@return fun(): T get which calls `learn` until it has returned once
return function(learn)
  local is_known, value = false, nil
  return function()
    if not is_known then
      value, is_known = learn(), true
    end
    return value
  end
end
