-- An MGET that a Cluster's pipeline can send for each slot.
return redis.call('MGET', unpack(KEYS))
