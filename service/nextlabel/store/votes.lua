-- Cast and retract votes. Merging them here lets any number of annotators write at once with no
-- lock and no retry. A document's votes are JSON lines, oldest first.
--
-- KEYS: votes, states, version
-- ARGV, in threes: a serial number; whose votes go ("=" and an annotator, or "*" for all);
--                  the vote that takes their place ("" for none)

local LABELLED_BIT, VOTED_BIT = 5, 4 -- records.State, counted from the top of the byte

local function same(a, b)
  return a.seconds == b.seconds and cjson.encode(a.classes) == cjson.encode(b.classes)
end

local changed = false
for i = 1, #ARGV, 3 do
  local serial, whose, cast = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  local new = cast ~= "" and cjson.decode(cast)
  local old = redis.call("HGET", KEYS[1], serial) or ""
  local lines, labelled = {}, new and new.classes ~= cjson.null
  for line in string.gmatch(old, "[^\n]+") do
    local vote = cjson.decode(line)
    local goes = whose == "*" or whose == "=" .. vote.annotator
    if goes and new and same(vote, new) then
      goes, new = false, false -- a repeat keeps its time and its place
    end
    if not goes then
      lines[#lines + 1] = line
      labelled = labelled or vote.classes ~= cjson.null
    end
  end
  if new then lines[#lines + 1] = cast end

  local merged = table.concat(lines, "\n")
  if merged ~= old then
    changed = true
    -- SETBIT goes first: a full server refuses it, and then nothing has been written.
    redis.call("SETBIT", KEYS[2], 8 * serial + LABELLED_BIT, labelled and 1 or 0)
    redis.call("SETBIT", KEYS[2], 8 * serial + VOTED_BIT, #lines > 0 and 1 or 0)
    if #lines > 0 then
      redis.call("HSET", KEYS[1], serial, merged)
    else
      redis.call("HDEL", KEYS[1], serial)
    end
  end
end
if changed then redis.call("INCR", KEYS[3]) end
