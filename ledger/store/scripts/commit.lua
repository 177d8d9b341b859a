-- Changes a shopper's readings, profile and unread mark together. Returns 0, having written nothing, if
-- another commit or a command came between the load and now.
local shopper = job.shopper
if not (unchanged(job.head, job.head_seen) and unchanged(job.controls, job.controls_seen)) then return 0 end
-- A command must also reach the message that was stored a moment before it.
if job.whole and redis.call('HLEN', job.inbox) ~= job.inbox_seen then return 0 end

for _, write in ipairs(job.writes) do redis.call(unpack(write)) end

-- Only a reader saves part of a history, and only a reader holds the lease.
if not job.whole then
  redis.call('ZREM', leased, shopper)
  redis.call('HDEL', attempts, shopper)
end
local arrived_meanwhile = redis.call('EXISTS', job.inbox) == 1
if not arrived_meanwhile then clear_sessions(unread, shopper) end
if job.whole then clear_sessions(parked, shopper) end
for _, session in ipairs(job.unread) do redis.call('ZADD', unread, 0, shopper .. '\t' .. session) end
for _, session in ipairs(job.unparked) do redis.call('ZREM', parked, shopper .. '\t' .. session) end
for _, session in ipairs(job.parked) do redis.call('ZADD', parked, 0, shopper .. '\t' .. session) end

local more = #job.unread > 0
if more or arrived_meanwhile then
  if more then
    redis.call('ZADD', since, 'NX', job.now, shopper)
  else
    redis.call('ZADD', since, job.now, shopper)
  end
  local queued = false
  for _, key in ipairs({live, bulk, leased}) do queued = queued or redis.call('ZSCORE', key, shopper) end
  if not queued then
    redis.call('ZADD', (job.bulk and not arrived_meanwhile) and bulk or live, job.due, shopper)
  end
else
  for _, key in ipairs({live, bulk, leased, since}) do redis.call('ZREM', key, shopper) end
  redis.call('HDEL', attempts, shopper)
end
renew_queues()
return 1
