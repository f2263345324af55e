module errands

go 1.19
