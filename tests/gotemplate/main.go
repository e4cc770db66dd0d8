// Renders templates with Go's own text/template and the libraries that each tool uses, for the tests to compare with.
// It reads {"data": ..., "templates": [...], "dialect": ..., "option": ...} and writes a list with each output, or null where Go fails.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	slim "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"
)

func marshal(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

func unmarshal[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return
}

func engine(dialect string, values map[string]any) *template.Template {
	base := template.New("template")
	switch dialect {
	case "argocd":
		values["labels"] = map[string]string{"env": "prod"}
		return base.Funcs(sprig.TxtFuncMap()).Funcs(template.FuncMap{
			"toYaml": func(value any) (string, error) {
				text, err := marshal(value)
				return strings.TrimSuffix(text, "\n"), err
			},
			"fromYaml":      unmarshal[map[string]any],
			"fromYamlArray": unmarshal[[]any],
			"slugify": func(length int, smart bool, text string) string {
				slug.MaxLength, slug.EnableSmartTruncate = length, smart
				return slug.Make(text)
			},
		})
	case "flux-operator":
		slug.MaxLength = 63
		added := template.FuncMap{"inputs": func() any { return values }, "slugify": slug.Make, "toYaml": marshal}
		return base.Delims("<<", ">>").Funcs(slim.HermeticTxtFuncMap()).Funcs(added)
	}
	return base.Funcs(sprig.HermeticTxtFuncMap())
}

func render(text string, data []byte, dialect, option string) *string {
	// Functions such as `set` change the data, so each template gets its own.
	var values map[string]any
	if err := json.Unmarshal(data, &values); err != nil {
		log.Fatal(err)
	}
	parsed, err := engine(dialect, values).Option("missingkey=" + option).Parse(text)
	if err != nil {
		return nil
	}
	var output strings.Builder
	if parsed.Execute(&output, values) != nil {
		return nil
	}
	result := output.String()
	return &result
}

func main() {
	var request struct {
		Data      json.RawMessage
		Templates []string
		Dialect   string
		Option    string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		log.Fatal(err)
	}
	outputs := []*string{}
	for _, text := range request.Templates {
		outputs = append(outputs, render(text, request.Data, request.Dialect, request.Option))
	}
	if err := json.NewEncoder(os.Stdout).Encode(outputs); err != nil {
		log.Fatal(err)
	}
}
