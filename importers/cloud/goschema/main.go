// Command goschema reads the source of a Terraform provider, and prints a line of JSON for each resource with what
// its schema says of each field. It parses the source, and neither builds nor runs it.
//
// Usage: go run . CHECKOUT
package main

import (
	"encoding/json"
	"go/ast"
	"go/types"
	"os"
	"regexp"
	"strings"
)

var (
	resourceName = regexp.MustCompile(`^(google|azurerm)_\w+$`)
	dataSource   = regexp.MustCompile(`(?i)datasource`)
	listIndex    = regexp.MustCompile(`\.(\d+|%d)\b`)
)

type field struct {
	Type        string   `json:"type"`
	ForceNew    bool     `json:"forceNew,omitempty"`
	Conditional bool     `json:"conditional,omitempty"`
	Computed    bool     `json:"computed,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Block       bool     `json:"block,omitempty"`
	Many        bool     `json:"many,omitempty"`
	Default     any      `json:"default,omitempty"`
	Suppress    []string `json:"suppress,omitempty"`
}

func main() {
	source := parse(os.Args[1])
	out := json.NewEncoder(os.Stdout)
	report := func(name any, schema any, customDiff any) {
		text, _ := name.(string)
		fields := map[string]*field{}
		flatten(schema, "", nil, fields)
		if diff, ok := customDiff.(code); ok {
			markConditional(diff.node, diff.scope, fields, map[ast.Node]bool{})
		}
		if resourceName.MatchString(text) && len(fields) > 0 {
			_ = out.Encode(map[string]any{"resource": text, "fields": fields})
		}
	}
	for _, file := range source.files {
		findResources(scope{file: file}, report)
	}
}

// findResources knows the three ways in which these providers register a resource.
func findResources(s scope, report func(name, schema, customDiff any)) {
	registered := func(name, constructor ast.Expr) {
		text, _ := s.literal(name).(string)
		if !resourceName.MatchString(text) || dataSource.MatchString(types.ExprString(constructor)) {
			return
		}
		if resource, ok := s.eval(constructor).(object); ok {
			report(text, resource["Schema"], resource["CustomizeDiff"])
		}
	}
	ast.Inspect(s.file.syntax, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.KeyValueExpr:
			registered(n.Key, n.Value)
		case *ast.AssignStmt:
			if entry, ok := n.Lhs[0].(*ast.IndexExpr); ok {
				registered(entry.Index, n.Rhs[0])
			}
		case *ast.CompositeLit:
			if name, schema := member(n, "Name"), member(n, "Schema"); name != nil && schema != nil {
				registered(name, schema)
			}
		case *ast.FuncDecl:
			// A data source has a ResourceType too, but no Delete.
			if owner := receiverOf(n); n.Name.Name == "ResourceType" && s.file.pkg.functions[owner+".Delete"].node != nil {
				self := instance{s.file.pkg, owner}
				report(s.callMethod(self, "ResourceType", nil), s.callMethod(self, "Arguments", nil),
					s.file.pkg.functions[owner+".CustomizeDiff"])
			}
		}
		return true
	})
}

func member(literal *ast.CompositeLit, key string) ast.Expr {
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(pair.Key) == key {
			return pair.Value
		}
	}
	return nil
}

// flatten lists the fields that a user can set. A block's suppress function also sees the fields inside it.
func flatten(schema any, prefix string, inherited []string, fields map[string]*field) {
	members, _ := schema.(object)
	for name, value := range members {
		s, ok := value.(object)
		if !ok || (s["Optional"] != true && s["Required"] != true) || strings.Count(prefix, ".") > 8 {
			continue
		}
		kind, _ := s["Type"].(unknown)
		_, typeName, _ := strings.Cut(string(kind), ".Type")
		f := &field{Type: strings.ToLower(typeName), ForceNew: s["ForceNew"] == true, Required: s["Required"] == true}
		f.Computed = s["Computed"] == true || s["DefaultFunc"] != nil
		if _, isUnknown := s["Default"].(unknown); isUnknown {
			f.Computed = true
		} else {
			f.Default = s["Default"]
		}
		element, _ := s["Elem"].(object)
		f.Suppress = append(append(suppressors(s), suppressors(element)...), inherited...)
		if element["Schema"] != nil {
			f.Block, f.Many = true, s["MaxItems"] != 1.0
			flatten(element["Schema"], prefix+name+".", f.Suppress, fields)
		}
		fields[prefix+name] = f
	}
}

func suppressors(schema object) (names []string) {
	for _, key := range []string{"DiffSuppressFunc", "StateFunc"} {
		if function, ok := schema[key].(code); ok {
			names = append(names, describe(function.node.(ast.Expr)))
		}
	}
	return names
}

// describe names a function. One without a name is known only if all that it does is change the letter case.
func describe(function ast.Expr) string {
	switch f := function.(type) {
	case *ast.CallExpr:
		return types.ExprString(f.Fun)
	case *ast.FuncLit:
		if result, ok := f.Body.List[0].(*ast.ReturnStmt); ok {
			if regexp.MustCompile(`^strings\.(ToUpper|ToLower|EqualFold)\(`).MatchString(types.ExprString(result.Results[0])) {
				return "ignoreCase"
			}
		}
		return "func"
	}
	return types.ExprString(function)
}

// markConditional finds the fields that a custom diff may force, following the functions that it names.
func markConditional(node ast.Node, s scope, fields map[string]*field, seen map[ast.Node]bool) {
	if node == nil || seen[node] {
		return
	}
	seen[node] = true
	ast.Inspect(node, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Ident:
			function := s.file.pkg.functions[n.Name]
			markConditional(function.node, function.scope, fields, seen)
		case *ast.CallExpr:
			if len(n.Args) > 0 && strings.Contains(types.ExprString(n.Fun), ".ForceNew") {
				path, _ := s.literal(n.Args[0]).(string)
				if f := fields[listIndex.ReplaceAllString(path, "")]; f != nil && !f.ForceNew {
					f.Conditional = true
				}
			}
		}
		return true
	})
}
