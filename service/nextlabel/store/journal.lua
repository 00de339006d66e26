-- What has changed since one version of a corpus, read at one instant. Returns nothing unless the
-- journal has every write since then.
--
-- KEYS: the journal, votes, states, and then those of keys.present
-- ARGV: the version and the head that the caller has

local JOURNAL, VOTES, STATES = unpack(KEYS)
local present = redis.call("MGET", unpack(KEYS, 4))
local _, version_now, head_now = unpack(present)
local behind = tonumber(version_now or 0) - tonumber(ARGV[1])
local entries = behind > 0 and redis.call("LRANGE", JOURNAL, -behind, -1) or {}
if #entries ~= behind then return end

-- Versions rise from entry to entry, so with the right first one and the right count none is missing.
local version, head = ARGV[1], head_now or ""
if behind > 0 then version, head = unpack(cjson.decode(entries[1])) end
if version ~= ARGV[1] or head ~= ARGV[2] then return end

local votes = {}
for _, entry in ipairs(entries) do
  for serial in string.gmatch(cjson.decode(entry)[3], "%d+") do
    table.insert(votes, { serial, redis.call("HGET", VOTES, serial) })
  end
end
return { present, redis.call("GET", STATES), votes }
