package views

import (
	"context"
	"io"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMarkdown bounds the parser's work, which is quadratic on some input.
const maxMarkdown = 16 << 10

// The parser has no rule for HTML, so that "kernel<float>" stays text instead of vanishing.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 1),
			util.Prioritized(parser.NewThematicBreakParser(), 2),
			util.Prioritized(parser.NewListParser(), 3),
			util.Prioritized(parser.NewListItemParser(), 4),
			util.Prioritized(parser.NewCodeBlockParser(), 5),
			util.Prioritized(parser.NewATXHeadingParser(), 6),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
			util.Prioritized(parser.NewBlockquoteParser(), 8),
			util.Prioritized(parser.NewParagraphParser(), 9),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewEmphasisParser(), 4),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(pageFitter{}, 1)),
	)),
	goldmark.WithExtensions(
		extension.Linkify,
		// Cells get an align attribute, since the content security policy forbids style attributes.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
)

// Markdown renders users' Markdown. HTML stays text, images become links, and headings start at h3.
func Markdown(source string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		io.WriteString(w, `<div class="prose">`)
		if err := markdown.Convert([]byte(shorten(source, maxMarkdown)), w); err != nil {
			return err
		}
		_, err := io.WriteString(w, `</div>`)
		return err
	})
}

// A pageFitter adapts a user's document to our page: it lowers the headings, turns images into links, and marks
// links as the user's.
type pageFitter struct{}

func (pageFitter) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var headings []*ast.Heading
	var images []*ast.Image
	top := 6
	ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			headings, top = append(headings, node), min(top, node.Level)
		case *ast.Image:
			images = append(images, node)
		case *ast.Link, *ast.AutoLink:
			node.SetAttributeString("rel", "nofollow ugc")
		}
		return ast.WalkContinue, nil
	})
	for _, heading := range headings {
		heading.Level = min(heading.Level-top+3, 6)
	}
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		link.SetAttributeString("rel", "nofollow ugc")
		link.AppendChild(link, ast.NewString([]byte("Image: ")))
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}
