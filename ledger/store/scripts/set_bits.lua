-- SETBIT, for a user who may only GET and SET. ARGV: the life in milliseconds, the size in bytes, then the bits.
local bytes = redis.call('GET', KEYS[1]) or string.rep('\0', ARGV[2])
for i = 3, #ARGV do
  local at = math.floor(ARGV[i] / 8) + 1
  local byte = bit.bor(bytes:byte(at), 2 ^ (ARGV[i] % 8))
  bytes = bytes:sub(1, at - 1) .. string.char(byte) .. bytes:sub(at + 1)
end
return redis.call('SET', KEYS[1], bytes, 'PX', ARGV[1])
