// Renders templates with Go's own text/template and Sprig's hermetic functions, for the tests to compare with.
// It reads {"data": ..., "templates": [...]} and writes a list with each output, or null where Go fails.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func render(text string, data []byte) *string {
	// Functions such as `set` change the data, so each template gets its own.
	var values map[string]any
	if err := json.Unmarshal(data, &values); err != nil {
		log.Fatal(err)
	}
	parsed, err := template.New("template").Funcs(sprig.HermeticTxtFuncMap()).Parse(text)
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
	}
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		log.Fatal(err)
	}
	outputs := []*string{}
	for _, text := range request.Templates {
		outputs = append(outputs, render(text, request.Data))
	}
	if err := json.NewEncoder(os.Stdout).Encode(outputs); err != nil {
		log.Fatal(err)
	}
}
