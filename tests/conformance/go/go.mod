module conformance

go 1.24

require tenon.dev/tenon v0.0.0

replace tenon.dev/tenon => ../../../sdk/go
