-- Lease documents: all of them, or none if any has been taken, answered or removed since it was
-- chosen. Returns whether they were leased.
--
-- KEYS: leases, states
-- ARGV: the time, the bit that marks an audit draw, then in threes: a serial number, its lease, and "renew" or "new"

local SELECTABLE_BIT, LABELLED_BIT = 6, 5 -- records.State, from the top of the byte

local function has(serial, bit)
  return redis.call("GETBIT", KEYS[2], 8 * serial + bit) == 1
end

for i = 3, #ARGV, 3 do
  local serial, new = ARGV[i], cjson.decode(ARGV[i + 1])
  local stored = redis.call("HGET", KEYS[1], serial)
  local old = stored and cjson.decode(stored)
  local is_open = old and (old.review_expires or old.expires) > tonumber(ARGV[1])
  local is_taken = is_open and old.annotator ~= new.annotator
  local is_wanted = has(serial, LABELLED_BIT) == (new.purpose == "overlap")
  local is_allowed = new.review_expires or has(serial, SELECTABLE_BIT) -- a test set has conflicts too
  local has_ended = ARGV[i + 2] == "renew" and not old
  if is_taken or has_ended or not (is_wanted and is_allowed) then return 0 end
end
for i = 3, #ARGV, 3 do
  redis.call("HSET", KEYS[1], ARGV[i], ARGV[i + 1])
  if ARGV[i + 2] == "new" and cjson.decode(ARGV[i + 1]).purpose == "audit" then
    redis.call("SETBIT", KEYS[2], 8 * ARGV[i] + ARGV[2], 1)
  end
end
return 1
