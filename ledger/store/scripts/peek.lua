return place(job.shopper)
