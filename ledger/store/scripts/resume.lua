-- A conversation and its shopper's controls, at one moment. A guest has no controls.
local conversations, controls = unpack(KEYS)
return {redis.call('HMGET', conversations, ARGV[1])[1] or '', controls and redis.call('GET', controls) or ''}
