-- A shopper's records at one moment: head, controls and profile; the inbox; and pages with their texts.
-- ARGV names the pages. '*' is all of them, and then the names come too.
local head, controls, profile, inbox, sessions, texts = unpack(KEYS)
local loaded = {redis.call('MGET', head, controls, profile), redis.call('HVALS', inbox)}
for _, key in ipairs({sessions, texts}) do
  local found = {}
  if ARGV[1] == '*' then
    found = redis.call('HGETALL', key)
  else
    for _, name in ipairs(ARGV) do
      found[#found + 1] = name
      found[#found + 1] = redis.call('HMGET', key, name)[1]
    end
  end
  loaded[#loaded + 1] = found
end
return loaded
