// Package manual turns the pages of package docs into HTML.
package manual

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gpurepro/docs"
)

// Path is the address of a page, which may be followed by a heading, as in "manifest#needs".
func Path(name string) string { return "/docs/" + name }

// Title is a page's first line. It is empty if there is no such page.
func Title(name string) string {
	source, _ := docs.Files.ReadFile(name + ".md")
	heading, _, _ := bytes.Cut(source, []byte("\n"))
	return string(bytes.TrimPrefix(heading, []byte("# ")))
}

var markdown = goldmark.New(
	goldmark.WithParserOptions(
		parser.WithAutoHeadingID(),
		parser.WithASTTransformers(util.Prioritized(siteFitter{}, 1)),
	),
	// Cells get an align attribute, since the content security policy forbids style attributes.
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
)

// A table scrolls in a box of its own, so that a phone's page keeps its width.
var boxTables = strings.NewReplacer(
	"<table>", `<div class="scroll" tabindex="0"><table>`, "</table>", "</table></div>")

// HTML renders a page, with its title.
func HTML(name string) (string, error) {
	source, err := docs.Files.ReadFile(name + ".md")
	if err != nil {
		return "", err
	}
	var html strings.Builder
	err = markdown.Convert(source, &html)
	return boxTables.Replace(html.String()), err
}

// A siteFitter points the links between files at the site's pages.
type siteFitter struct{}

func (siteFitter) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, isLink := node.(*ast.Link); isLink && entering {
			link.Destination = []byte(onSite(string(link.Destination)))
		}
		return ast.WalkContinue, nil
	})
}

func onSite(target string) string {
	if strings.HasPrefix(target, "#") || strings.Contains(target, "://") {
		return target
	}
	return Path(strings.Replace(target, ".md", "", 1))
}
