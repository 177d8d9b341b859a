-- Shared by the other scripts. Each takes one JSON argument, with times as strings of epoch milliseconds.
local job = cjson.decode(ARGV[1])
local live, bulk, leased, attempts, since, unread, parked, sweep = unpack(KEYS)

-- These keys hold shopper ids, so they too must not outlive an abandoned deployment.
local function renew_queues()
  for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, job.queues_until) end
end

-- Members of `unread` and `parked` are the shopper id, a tab and the session key. Ids hold no tab.
local function clear_sessions(key, shopper)
  redis.call('ZREMRANGEBYLEX', key, '[' .. shopper .. '\t', '(' .. shopper .. '\n')
end

local function unchanged(key, seen)
  return (redis.call('GET', key) or '') == seen
end

