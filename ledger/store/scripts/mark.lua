even_if_full()
for _, shopper in ipairs(job.shoppers) do mark_changed(shopper) end
renew_queues()
return 1
