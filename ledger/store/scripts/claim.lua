-- Leases shoppers for announcement: those whose lease ran out, then due live ones, then bulk.
even_if_full()
local claimed = {}

local function lease(from, room)
  if room <= 0 then return end
  for _, shopper in ipairs(redis.call('ZRANGEBYSCORE', from, '-inf', job.now, 'LIMIT', 0, room)) do
    local doublings = 0
    if from == leased then doublings = redis.call('HINCRBY', attempts, shopper, 1) end
    local length = math.min(job.lease * 2 ^ math.min(doublings, 20), job.longest_lease)
    redis.call('ZADD', leased, string.format('%.0f', job.now + length), shopper)
    if from ~= leased then redis.call('ZREM', from, shopper) end
    claimed[#claimed + 1] = shopper
  end
end

lease(leased, job.in_flight)
lease(live, job.in_flight - redis.call('ZCARD', leased))
lease(bulk, math.min(job.in_flight, job.bulk_in_flight) - redis.call('ZCARD', leased))
if #claimed > 0 then renew_queues() end
return claimed
