-- Puts messages into inboxes. KEYS are each shopper's controls and inbox. Returns 0, having written nothing,
-- if a command came after the messages were judged.
local job = cjson.decode(ARGV[1])
for number, shopper in ipairs(job.shoppers) do
  if (redis.call('GET', KEYS[2 * number - 1]) or '') ~= shopper.controls then return 0 end
end
for number, shopper in ipairs(job.shoppers) do
  for key, arrival in pairs(shopper.arrivals) do redis.call('HSETNX', KEYS[2 * number], key, arrival) end
  redis.call('PEXPIREAT', KEYS[2 * number], job.text_until)
end
return 1
