module tenon.dev/tenon

go 1.24
