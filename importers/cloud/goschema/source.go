package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"path"
	"path/filepath"
	"strings"
)

// checkout is the parsed source, with its packages by folder.
type checkout struct {
	files    []*file
	packages map[string]*pkg
}

type pkg struct {
	functions map[string]code // A method is under TYPE.NAME.
	values    map[string]code
	structs   map[string]*ast.StructType
}

type file struct {
	syntax   *ast.File
	pkg      *pkg
	checkout *checkout
}

func parse(root string) *checkout {
	c := &checkout{packages: map[string]*pkg{}}
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(root, name)
		// Of the vendored packages, only Azure's helpers hold schemas.
		vendored := strings.HasPrefix(relative, "vendor/") && !strings.Contains(relative, "go-azure-helpers")
		if err != nil || vendored || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err == nil {
			c.add(strings.TrimPrefix(path.Dir(relative), "vendor/"), syntax)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	return c
}

func (c *checkout) add(folder string, syntax *ast.File) {
	if c.packages[folder] == nil {
		c.packages[folder] = &pkg{map[string]code{}, map[string]code{}, map[string]*ast.StructType{}}
	}
	f := &file{syntax, c.packages[folder], c}
	c.files = append(c.files, f)
	for _, declaration := range syntax.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			f.pkg.functions[strings.TrimPrefix(receiverOf(d)+"."+d.Name.Name, ".")] = code{d, scope{file: f}}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if value, ok := spec.(*ast.ValueSpec); ok && len(value.Values) > 0 {
					f.pkg.values[value.Names[0].Name] = code{value.Values[0], scope{file: f}}
				} else if named, ok := spec.(*ast.TypeSpec); ok {
					f.pkg.structs[named.Name.Name], _ = named.Type.(*ast.StructType)
				}
			}
		}
	}
}

// imported gives the package that the file knows by this name, or nil if it is not in the checkout.
func (f *file) imported(name string) *pkg {
	for _, spec := range f.syntax.Imports {
		folder := strings.Trim(spec.Path.Value, `"`)
		if (spec.Name != nil && spec.Name.Name == name) || (spec.Name == nil && path.Base(folder) == name) {
			for found := true; found; _, folder, found = strings.Cut(folder, "/") {
				if p := f.checkout.packages[folder]; p != nil {
					return p
				}
			}
		}
	}
	return nil
}

func receiverOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return ""
	}
	return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*")
}
