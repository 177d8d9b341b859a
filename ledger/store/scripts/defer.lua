-- Ends leases with nothing read, and makes their shoppers due again later.
even_if_full()
for _, shopper in ipairs(job.shoppers) do
  if redis.call('ZSCORE', since, shopper) then redis.call('ZADD', live, job.now, shopper) end
  redis.call('ZREM', bulk, shopper)
  redis.call('ZREM', leased, shopper)
  redis.call('HDEL', attempts, shopper)
end
renew_queues()
return 1
