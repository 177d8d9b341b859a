-- If no settle follows, the sweep comes to this shopper soon, and finds what the commit has left.
if job.revisit then
  even_if_full()
  redis.call('ZADD', sweep, 'XX', 'LT', job.revisit, job.shopper)
end
return place(job.shopper)
