-- Shared by the queue's scripts. Each takes one JSON argument, with times as strings of epoch milliseconds.
local job = cjson.decode(ARGV[1])
local live, bulk, leased, attempts, since, unread, parked, sweep, stamps, unreadable, editions, changes = unpack(KEYS)

-- A full Redis lets a script finish once it has written, and it never refuses a deletion. Reading, erasing
-- and sweeping all free memory, so they must go on.
local function even_if_full()
  redis.call('HDEL', attempts, '')
end

-- These keys hold shopper ids, so they too must not outlive an abandoned deployment.
local function renew_queues()
  for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, job.queues_until) end
end

-- Members of `unread` and `parked` are the shopper id, a tab and the session key. Ids hold no tab.
local function add_sessions(key, shopper, sessions)
  for _, session in ipairs(sessions) do redis.call('ZADD', key, 0, shopper .. '\t' .. session) end
end

-- The time grows with every mark, so that a sender can tell whether it has sent the last one.
local function mark_changed(shopper)
  local after = tonumber(redis.call('ZSCORE', changes, shopper) or 0) + 1
  redis.call('ZADD', changes, string.format('%.0f', math.max(after, tonumber(job.now))), shopper)
end

-- Changes whenever anyone queues or settles the shopper.
local function place(shopper)
  local stamp = redis.call('HMGET', stamps, shopper)[1] or ''
  return stamp .. '/' .. (redis.call('ZSCORE', live, shopper) or '')
end

