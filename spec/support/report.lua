-- busted's output: what went wrong, why anything was skipped, and the totals.

return function()
  local busted, handler = require "busted", require "busted.outputHandlers.base"()
  busted.subscribe({ "file", "start" }, function(file)
    print(file.name)
    io.flush()
    return nil, true
  end)
  -- SPEC_TRACE=1 shows which spec hangs or crashes.
  busted.subscribe({ "test", "start" }, function(test)
    if os.getenv "SPEC_TRACE" then
      io.stderr:write(os.date "%T ", test.name, "\n")
    end
    return nil, true
  end)
  busted.subscribe({ "suite", "end" }, function()
    for _, group in ipairs { "pendings", "failures", "errors" } do
      for _, each in ipairs(handler[group]) do
        print(
          ("%s: %s\n  %s"):format(
            group == "pendings" and "skipped" or "FAILED",
            each.name,
            each.message
          )
        )
      end
    end
    print(
      ("%d passed, %d failed, %d skipped"):format(
        handler.successesCount,
        handler.failuresCount + handler.errorsCount,
        handler.pendingsCount
      )
    )
    return nil, true
  end)
  return handler
end
