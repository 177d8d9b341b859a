"""What a worker does with the records that it is handed."""
