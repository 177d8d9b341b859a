-- Stores a batch of messages and marks their shoppers unread. Returns 0, having written nothing, if a
-- command came after the batch was judged.
for key, seen in pairs(job.controls) do
  if not unchanged(key, seen) then return 0 end
end
for _, item in ipairs(job.shoppers) do
  local shopper = item.id
  for key, arrival in pairs(item.arrivals) do redis.call('HSETNX', item.inbox, key, arrival) end
  redis.call('PEXPIREAT', item.inbox, job.text_until)
  for _, session in ipairs(item.sessions) do redis.call('ZADD', unread, 0, shopper .. '\t' .. session) end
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
