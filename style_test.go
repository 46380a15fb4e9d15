package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/tools/go/packages"
)

const (
	maxColumns = 120
	tabColumns = 4
)

// TestStyle checks all Go code that is neither generated nor a test.
func TestStyle(t *testing.T) {
	positions := token.NewFileSet()
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Fset: positions}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages did not load: %v", err)
	}
	for _, pkg := range loaded {
		for _, file := range append(pkg.Syntax, parseIgnored(t, positions, pkg)...) {
			if !ast.IsGenerated(file) {
				checkLineLengths(t, positions.File(file.Pos()).Name())
				checkSyntax(t, positions, pkg.TypesInfo, file)
			}
		}
	}
}

// parseIgnored reads the files that build tags leave out. They have no types, so their literals go unchecked.
func parseIgnored(t *testing.T, positions *token.FileSet, pkg *packages.Package) (files []*ast.File) {
	for _, name := range pkg.IgnoredFiles {
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

func checkLineLengths(t *testing.T, name string) {
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(content), "\n") {
		if columns := utf8.RuneCountInString(line) + (tabColumns-1)*strings.Count(line, "\t"); columns > maxColumns {
			t.Errorf("%s:%d: the line has %d columns; keep to %d", name, i+1, columns, maxColumns)
		}
	}
}

func checkSyntax(t *testing.T, positions *token.FileSet, info *types.Info, file *ast.File) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.IfStmt:
			if changesVariable(node.Init) {
				t.Errorf("%s: put the assignment on a line before the if", positions.Position(node.Pos()))
			}
		case *ast.CompositeLit:
			if hasUnnamedFields(node, info.TypeOf(node)) {
				t.Errorf("%s: name the fields of the struct literal", positions.Position(node.Pos()))
			}
		}
	}
}

func changesVariable(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		return statement.Tok != token.DEFINE
	case *ast.IncDecStmt:
		return true
	}
	return false
}

func hasUnnamedFields(literal *ast.CompositeLit, of types.Type) bool {
	if of == nil || len(literal.Elts) == 0 {
		return false
	}
	if pointer, ok := of.Underlying().(*types.Pointer); ok { // as in []*T{{…}}
		of = pointer.Elem()
	}
	_, isStruct := of.Underlying().(*types.Struct)
	_, named := literal.Elts[0].(*ast.KeyValueExpr)
	return isStruct && !named
}
