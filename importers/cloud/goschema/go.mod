module goschema

go 1.22
