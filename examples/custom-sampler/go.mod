module example.com/custom-sampler

go 1.26.0
