-- Queues shoppers whose messages have been stored.
even_if_full()
for shopper, sessions in pairs(job.shoppers) do
  redis.call('HSET', stamps, shopper, job.stamp)
  add_sessions(unread, shopper, sessions)
  local first = job.now
  if redis.call('ZADD', since, 'NX', job.now, shopper) == 1 then
    redis.call('ZADD', sweep, 'LT', job.text_until, shopper)
  else
    first = redis.call('ZSCORE', since, shopper)
  end
  local due = string.format('%.0f', math.min(job.now + job.quiet, first + job.latest))
  if not job.bulk then
    redis.call('ZADD', live, due, shopper)
    redis.call('ZREM', bulk, shopper)
  elseif not redis.call('ZSCORE', live, shopper) then
    redis.call('ZADD', bulk, due, shopper)
  end
end
renew_queues()
return 1
