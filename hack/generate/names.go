package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"
)

// A name is one constant of names.go.
type name struct {
	ident, value, doc string
}

// names describes the annotations, labels and keys in names.go.
func (p *page) names() error {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, typesDir+"/names.go", nil, parser.ParseComments)
	if err != nil {
		return err
	}
	pkg, err := new(types.Config).Check(typesDir, files, []*ast.File{file}, nil)
	if err != nil {
		return err
	}
	valueOf := func(ident string) string {
		if c, ok := pkg.Scope().Lookup(ident).(*types.Const); ok && c.Val().Kind() == constant.String {
			return constant.StringVal(c.Val())
		}
		return ""
	}

	p.printf("\n## Annotations, labels and keys\n")
	for _, decl := range file.Decls {
		block, ok := decl.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		var list []name
		for _, spec := range block.Specs {
			spec := spec.(*ast.ValueSpec)
			list = append(list, name{spec.Names[0].Name, valueOf(spec.Names[0].Name), oneLine(spec.Doc.Text())})
		}
		heading := oneLine(block.Doc.Text())
		if heading == "" {
			return fmt.Errorf("%s: the constants have no comment", files.Position(block.Pos()))
		}
		if list[0].ident != "Group" {
			p.block(heading, list, valueOf)
		}
	}
	return nil
}

var identifier = regexp.MustCompile(`\b(Annotation|Label|Topology|ContextKey|Condition)[A-Z]\w*`)

// block prints constants as a table if each has a comment, and in a sentence
// otherwise.
func (p *page) block(heading string, list []name, valueOf func(string) string) {
	spell := func(text string) string {
		return identifier.ReplaceAllStringFunc(text, func(ident string) string {
			if value := valueOf(ident); value != "" {
				return "`" + value + "`"
			}
			return ident
		})
	}

	switch {
	case list[0].doc != "":
		p.printf("\n%s\n\n| Name | Meaning |\n|---|---|\n", spell(heading))
		for _, n := range list {
			p.printf("| `%s` | %s |\n", n.value, spell(dropGoName(n.doc, n.ident)))
		}
	case strings.HasPrefix(heading, list[0].ident):
		p.printf("\n%s\n", spell(heading))
	default:
		values := make([]string, len(list))
		for i, n := range list {
			values[i] = "`" + n.value + "`"
		}
		p.printf("\n%s: %s.\n", strings.TrimSuffix(heading, "."), strings.Join(values, ", "))
	}
}
