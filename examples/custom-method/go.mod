module example.com/custom-method

go 1.26.0
