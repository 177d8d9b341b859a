-- Follows a shopper's commit. If their place has changed since it began, its news may be stale: then nothing
-- is taken away, and one more turn will tidy up.
even_if_full()
local shopper = job.shopper
local fresh = place(shopper) == job.place and not job.arrived

-- An earlier commit may have died before it came here, and a profile's key may have expired by itself.
if job.held then
  if job.changed or redis.call('HMGET', editions, shopper)[1] ~= job.edition then mark_changed(shopper) end
  redis.call('HSET', editions, shopper, job.edition)
else
  if job.changed or redis.call('ZSCORE', sweep, shopper) then mark_changed(shopper) end
  redis.call('HDEL', editions, shopper)
end

if job.lease then
  redis.call('ZREM', leased, shopper)
  redis.call('HDEL', attempts, shopper)
end
if fresh then
  for _, key in ipairs({unread, parked}) do
    redis.call('ZREMRANGEBYLEX', key, '[' .. shopper .. '\t', '(' .. shopper .. '\n')
  end
end
add_sessions(unread, shopper, job.unread)
add_sessions(parked, shopper, job.parked)

if job.whole then redis.call('ZREM', unreadable, shopper) end
if job.whole and fresh then redis.call('ZREM', sweep, shopper) end
if job.sweep ~= '' then redis.call('ZADD', sweep, 'LT', job.sweep, shopper) end
if job.held or not fresh then
  redis.call('HSET', stamps, shopper, job.stamp)
else
  redis.call('HDEL', stamps, shopper)
end

local more = #job.unread > 0
if more or not fresh then
  if more then
    redis.call('ZADD', since, 'NX', job.now, shopper)
  else
    redis.call('ZADD', since, job.now, shopper)
  end
  local queued = false
  for _, key in ipairs({live, bulk, leased}) do queued = queued or redis.call('ZSCORE', key, shopper) end
  if not queued then redis.call('ZADD', (job.bulk and fresh) and bulk or live, job.due, shopper) end
else
  for _, key in ipairs({live, bulk, leased, since}) do redis.call('ZREM', key, shopper) end
  redis.call('HDEL', attempts, shopper)
end
renew_queues()
return 1
