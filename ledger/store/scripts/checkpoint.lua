-- Returns which run of which primary this is, and its checkpoint. Given a run, a checkpoint and an expiry, it
-- first stores that checkpoint, unless a failover or a restart has come in between.
local run = ''
for _, section in ipairs({'server', 'replication'}) do
  local info = redis.pcall('INFO', section)
  if type(info) == 'string' then
    run = run .. (string.match(info, 'run_id:(%x+)') or string.match(info, 'master_replid:(%x+)') or '')
  end
end
if ARGV[1] == run then
  redis.call('DEL', KEYS[1])
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
end
return {run, redis.call('GET', KEYS[1])}
