-- The counts, then the times of the oldest unread message, the next expiry and the oldest unsent change.
local status = {}
for _, key in ipairs({since, unread, parked, bulk, leased, unreadable}) do
  status[#status + 1] = redis.call('ZCARD', key)
end
status[#status + 1] = redis.call('ZCOUNT', sweep, '-inf', job.now)
for _, key in ipairs({since, sweep, changes}) do
  local first = redis.call('ZRANGE', key, 0, 0)[1]
  status[#status + 1] = first and redis.call('ZSCORE', key, first) or job.now
end
return status
