catalog_memory = 256
