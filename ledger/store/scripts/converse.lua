-- Stores a conversation, and deletes the shopper's others that have ended or are too many.
-- Returns 0, having written nothing, if a command or another turn came since the load.
local conversations, controls = unpack(KEYS)
local session, seen, seen_controls, record, now, expiry, most = unpack(ARGV)
if (redis.call('HMGET', conversations, session)[1] or '') ~= seen then return 0 end
if controls and (redis.call('GET', controls) or '') ~= seen_controls then return 0 end
-- Before any delete, so that a full Redis refuses it.
redis.call('HSET', conversations, session, record)
redis.call('PEXPIREAT', conversations, expiry)

local held, others = redis.call('HGETALL', conversations), {}
for at = 1, #held, 2 do
  if held[at] ~= session then
    others[#others + 1] = {name = held[at], ends = tonumber(string.match(held[at + 1], '"until":(%d+)')) or 0}
  end
end
table.sort(others, function(a, b) return a.ends > b.ends end)
for place, other in ipairs(others) do
  if place >= tonumber(most) or other.ends <= tonumber(now) then redis.call('HDEL', conversations, other.name) end
end
return 1
