-- The oldest marks, each with its time, for one sender at a time. They stay until they are sent.
-- ARGV: the sender, the length of its turn, and how many.
local changes, turn = unpack(KEYS)
if (redis.call('GET', turn) or ARGV[1]) ~= ARGV[1] then return {} end
local found = redis.call('ZRANGE', changes, 0, ARGV[3] - 1, 'WITHSCORES')
if #found > 0 then
  -- A full Redis takes the SET only after a deletion.
  redis.call('DEL', turn)
  redis.call('SET', turn, ARGV[1], 'PX', ARGV[2])
end
return found
