-- Makes wrk send the requests of a file in order from a given offset, and count wrong answers.
-- Each request follows a line with its length.
local tape
local threads = {}
wrong, laps, offset, example = 0, 0, 0, ""

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  tape = assert(io.open(args[1], "rb"))
  offset = tape:seek("set", tonumber(args[2]))
  math.randomseed(tonumber(args[3]))
end

local function amount()
  return math.random(100, 999) .. "." .. math.random(10, 99)
end

function request()
  local length = tape:read("*l")
  if not length then
    laps = laps + 1
    offset = tape:seek("set", 0)
    length = tape:read("*l")
  end
  local text = tape:read(tonumber(length))
  offset = offset + #length + 1 + #text
  if text:find("@@@", 1, true) then
    text = text:gsub("@@@%.@@", amount)
  end
  return text
end

local ffi = require("ffi")
ffi.cdef("void *memmem(const char *text, size_t length, const char *part, size_t partLength);")

-- Lua's own search is slow enough on a large answer to hold back the load.
local function has(body, part)
  return ffi.C.memmem(body, #body, part, #part) ~= nil
end

local function hasNull(body)
  return has(body, "null") and (has(body, ":null") or has(body, "null,") or has(body, "null]"))
end

-- Every generated product has every field, so a null is a fault. The pattern fits errors and userErrors.
function response(status, _, body)
  if status ~= 200 or body:sub(1, 9) ~= '{"data":{' or has(body, 'rrors":[{') or hasNull(body) then
    wrong = wrong + 1
    example = status .. " " .. body:sub(1, 300)
  end
end

function done(summary, latency)
  local thread, errors = threads[1], summary.errors
  io.stderr:write(thread:get("example"))
  print(string.format(
    '{"requests":%d,"seconds":%f,"p50":%f,"p99":%f,"wrong":%d,"lost":%d,"laps":%d,"offset":%d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    thread:get("wrong"), errors.connect + errors.read + errors.write + errors.timeout,
    thread:get("laps"), thread:get("offset")))
end
