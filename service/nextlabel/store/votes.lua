-- Cast and retract votes. Merging them here lets any number of annotators write at once with no
-- lock and no retry. A document's votes are JSON lines, oldest first.
--
-- KEYS: votes, states, version, leases
-- ARGV, in fives: a serial number; whose votes go ("=" and an annotator, or "*" for all);
--                 which kinds go ("ordinary", "final" or "both"); the vote that takes their place
--                 ("" for none); "dated" if its time is the caller's, and so it yields to a later one

local LABELLED_BIT, VOTED_BIT = 5, 4 -- records.State, counted from the top of the byte

local function said(vote)
  return cjson.encode({ vote.annotator, vote.classes, vote.seconds or cjson.null, vote.source })
end

local changed = false
for i = 1, #ARGV, 5 do
  local serial, whose, kinds, cast, dated = unpack(ARGV, i, i + 4)
  local new = cast ~= "" and cjson.decode(cast)
  local old = redis.call("HGET", KEYS[1], serial) or ""
  local lines, labelled = {}, false
  for line in string.gmatch(old, "[^\n]+") do
    local vote = cjson.decode(line)
    local goes = (whose == "*" or whose == "=" .. vote.annotator)
      and (kinds == "both" or kinds == (vote.final and "final" or "ordinary"))
    if goes and new and (said(vote) == said(new) or (dated == "dated" and new.time < vote.time)) then
      goes, new = false, false -- a repeat keeps its time and its place
    end
    if not goes then
      lines[#lines + 1] = line
      labelled = labelled or vote.classes ~= cjson.null
    end
  end
  if new then
    lines[#lines + 1] = cast
    labelled = labelled or new.classes ~= cjson.null
  end

  local merged = table.concat(lines, "\n")
  if merged ~= old then
    changed = true
    -- SETBIT goes first: a full server refuses it, and then nothing has been written.
    local was_labelled = redis.call("SETBIT", KEYS[2], 8 * serial + LABELLED_BIT, labelled and 1 or 0)
    redis.call("SETBIT", KEYS[2], 8 * serial + VOTED_BIT, #lines > 0 and 1 or 0)
    if #lines > 0 then
      redis.call("HSET", KEYS[1], serial, merged)
    else
      redis.call("HDEL", KEYS[1], serial)
    end
    -- The work is done or, with the last label gone, there is nothing to give a second opinion on.
    if new or (was_labelled == 1 and not labelled) then redis.call("HDEL", KEYS[4], serial) end
  end
end
if changed then redis.call("INCR", KEYS[3]) end
