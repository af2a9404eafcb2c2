module github.com/chainmill/chainmill/test/readers

go 1.26.0
