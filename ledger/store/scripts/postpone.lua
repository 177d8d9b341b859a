even_if_full()
if redis.call('ZADD', sweep, 'XX', 'CH', job.due, job.shopper) == 1 then
  redis.call('ZADD', unreadable, 'NX', job.now, job.shopper)
end
renew_queues()
return 1
