package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A value is a string, a float64, a bool, nil or one of these types.
type (
	// object is a struct or a map.
	object map[string]any
	// unknown is what could not be worked out, as it is written.
	unknown string
	// instance is the zero value of a named struct.
	instance struct {
		pkg  *pkg
		name string
	}
	// code is left as it is written.
	code struct {
		node  ast.Node
		scope scope
	}
)

// scope works out the little of Go that schemas are built with: literals, assignments, calls and merges of maps.
type scope struct {
	file   *file
	locals map[string]any
	depth  int
}

var (
	evaluated  = words("Schema Elem Type ForceNew Computed Optional Required Default MaxItems")
	keptAsCode = words("DiffSuppressFunc StateFunc DefaultFunc CustomizeDiff")
)

func words(text string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(text) {
		set[word] = true
	}
	return set
}

func (s scope) literal(expression ast.Expr) any {
	basic, ok := expression.(*ast.BasicLit)
	if !ok {
		return nil
	}
	if number, err := strconv.ParseFloat(basic.Value, 64); err == nil {
		return number
	}
	text, _ := strconv.Unquote(basic.Value)
	return text
}

func (s scope) eval(expression ast.Expr) any {
	switch e := expression.(type) {
	case *ast.BasicLit:
		return s.literal(e)
	case *ast.Ident:
		if value, ok := s.locals[e.Name]; ok {
			return value
		} else if value, ok := map[string]any{"true": true, "false": false, "nil": nil}[e.Name]; ok {
			return value
		} else if value, ok := s.file.pkg.values[e.Name]; ok {
			return value.scope.eval(value.node.(ast.Expr))
		}
	case *ast.StarExpr:
		return s.eval(e.X)
	case *ast.TypeAssertExpr:
		return s.eval(e.X)
	case *ast.UnaryExpr:
		value := s.eval(e.X)
		if truth, ok := value.(bool); ok && e.Op == token.NOT {
			return !truth
		} else if e.Op == token.AND {
			return value
		}
	case *ast.CompositeLit:
		return s.composite(e)
	case *ast.IndexExpr:
		if members, ok := s.eval(e.X).(object); ok {
			key, _ := s.eval(e.Index).(string)
			return members[key]
		}
	case *ast.SelectorExpr:
		return s.selected(e)
	case *ast.CallExpr:
		return s.call(e)
	}
	return unknown(types.ExprString(expression))
}

func (s scope) composite(literal *ast.CompositeLit) any {
	if name, ok := literal.Type.(*ast.Ident); ok && s.file.pkg.structs[name.Name] != nil {
		return instance{s.file.pkg, name.Name}
	}
	members := object{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if name, ok := pair.Key.(*ast.Ident); ok && (evaluated[name.Name] || keptAsCode[name.Name]) {
				s.setField(members, name.Name, pair.Value)
			} else if key, ok := s.eval(pair.Key).(string); ok {
				members[key] = s.eval(pair.Value)
			}
		}
	}
	return members
}

func (s scope) setField(members object, name string, value ast.Expr) {
	if evaluated[name] {
		members[name] = s.eval(value)
	} else if keptAsCode[name] {
		members[name] = code{value, s}
	}
}

func (s scope) selected(e *ast.SelectorExpr) any {
	if p := s.packageOf(e); p != nil && !strings.HasPrefix(e.Sel.Name, "Type") {
		if value, ok := p.values[e.Sel.Name]; ok {
			return value.scope.eval(value.node.(ast.Expr))
		}
	}
	switch owner := s.eval(e.X).(type) {
	case object:
		return owner[e.Sel.Name]
	case instance:
		if declared := owner.pkg.structs[owner.name]; declared != nil {
			for _, f := range declared.Fields.List {
				if len(f.Names) > 0 && f.Names[0].Name == e.Sel.Name {
					return instance{owner.pkg, types.ExprString(f.Type)}
				}
			}
		}
	}
	return unknown(types.ExprString(e))
}

func (s scope) packageOf(e *ast.SelectorExpr) *pkg {
	if name, ok := e.X.(*ast.Ident); ok && s.locals[name.Name] == nil {
		return s.file.imported(name.Name)
	}
	return nil
}

func (s scope) call(e *ast.CallExpr) any {
	name := types.ExprString(e.Fun)
	if strings.HasPrefix(name, "features.") {
		return false // These switch on the next major version.
	}
	var arguments []any
	for _, argument := range e.Args {
		arguments = append(arguments, s.eval(argument))
	}
	switch {
	case name == "string":
		return arguments[0]
	case name == "make":
		return object{}
	case name == "delete":
		if members, ok := arguments[0].(object); ok {
			key, _ := arguments[1].(string)
			delete(members, key)
		}
	}
	switch f := e.Fun.(type) {
	case *ast.FuncLit:
		if value, returned := s.run(f.Body.List); returned {
			return value
		}
	case *ast.Ident:
		return s.invoke(s.file.pkg.functions[f.Name], nil, arguments)
	case *ast.SelectorExpr:
		if p := s.packageOf(f); p != nil {
			return s.invoke(p.functions[f.Sel.Name], nil, arguments)
		} else if self, ok := s.eval(f.X).(instance); ok {
			return s.callMethod(self, f.Sel.Name, arguments)
		}
	}
	return unknown(name)
}

func (s scope) callMethod(self instance, name string, arguments []any) any {
	return s.invoke(self.pkg.functions[self.name+"."+name], self, arguments)
}

func (s scope) invoke(function code, self any, arguments []any) any {
	declared, ok := function.node.(*ast.FuncDecl)
	if !ok || declared.Body == nil || s.depth > 16 {
		return unknown("call")
	}
	inner := scope{function.scope.file, map[string]any{}, s.depth + 1}
	if declared.Recv != nil && len(declared.Recv.List[0].Names) > 0 {
		inner.locals[declared.Recv.List[0].Names[0].Name] = self
	}
	for _, parameters := range declared.Type.Params.List {
		for _, name := range parameters.Names {
			if len(arguments) > 0 {
				inner.locals[name.Name], arguments = arguments[0], arguments[1:]
			}
		}
	}
	if value, returned := inner.run(declared.Body.List); returned {
		return value
	}
	return unknown("call")
}

// run passes over a branch whose condition is not known.
func (s scope) run(statements []ast.Stmt) (value any, returned bool) {
	if s.locals == nil {
		s.locals = map[string]any{}
	}
	for _, statement := range statements {
		switch n := statement.(type) {
		case *ast.ReturnStmt:
			if len(n.Results) > 0 {
				value = s.eval(n.Results[0])
			}
			return value, true
		case *ast.AssignStmt:
			s.assign(n.Lhs[0], n.Rhs[0])
		case *ast.ExprStmt:
			s.eval(n.X)
		case *ast.BlockStmt:
			value, returned = s.run(n.List)
		case *ast.IfStmt:
			if truth := s.eval(n.Cond); truth == true {
				value, returned = s.run(n.Body.List)
			} else if truth == false && n.Else != nil {
				value, returned = s.run([]ast.Stmt{n.Else})
			}
		case *ast.RangeStmt:
			members, _ := s.eval(n.X).(object)
			for key, member := range members {
				if n.Value != nil {
					s.locals[types.ExprString(n.Key)], s.locals[types.ExprString(n.Value)] = key, member
					s.run(n.Body.List)
				}
			}
		}
		if returned {
			return value, true
		}
	}
	return nil, false
}

func (s scope) assign(target, value ast.Expr) {
	switch t := target.(type) {
	case *ast.Ident:
		s.locals[t.Name] = s.eval(value)
	case *ast.IndexExpr:
		members, isObject := s.eval(t.X).(object)
		if key, ok := s.eval(t.Index).(string); ok && isObject {
			members[key] = s.eval(value)
		}
	case *ast.SelectorExpr:
		if members, ok := s.eval(t.X).(object); ok {
			s.setField(members, t.Sel.Name, value)
		}
	}
}
