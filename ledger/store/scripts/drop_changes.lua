-- Removes marks, but none that has been made anew, and ends the turn. ARGV: the sender, then ids and times.
local changes, turn = unpack(KEYS)
if (redis.call('GET', turn) or ARGV[1]) ~= ARGV[1] then return 0 end
for at = 2, #ARGV, 2 do
  if tonumber(redis.call('ZSCORE', changes, ARGV[at]) or '') == tonumber(ARGV[at + 1]) then
    redis.call('ZREM', changes, ARGV[at])
  end
end
return redis.call('DEL', turn)
