-- Changes a shopper's readings, profile and unread mark together, and returns the number of messages that
-- came meanwhile. Returns -1, having written nothing, if another commit or a command came since the load.
-- ARGV: the head, the controls and the inbox's size as loaded; then commands, each after its length.
local head, controls, _, inbox = unpack(KEYS)
if (redis.call('GET', head) or '') ~= ARGV[1] or (redis.call('GET', controls) or '') ~= ARGV[2] then return -1 end
-- A command must also reach the message that was stored a moment before it.
if ARGV[3] ~= '' and redis.call('HLEN', inbox) ~= tonumber(ARGV[3]) then return -1 end

-- A full Redis lets a script finish once it has deleted, and must not hold up an erase or an expiry.
redis.call('HDEL', inbox, '')
local at = 4
while at <= #ARGV do
  local length = tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, at + length))
  at = at + length + 1
end
return redis.call('HLEN', inbox)
