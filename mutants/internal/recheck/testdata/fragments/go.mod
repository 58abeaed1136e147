module example.com/fragments

go 1.24
