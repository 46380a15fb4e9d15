package propose

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/tidy"
	"gpurepro/repro"
)

// postName is the file that keeps a post's prose, output and commands.
const postName = "post.md"

// maxPostBytes is more than any forum takes. A longer text stays one file.
const maxPostBytes = 1 << 20

// fileName is a name that a post may give to a block.
const fileName = `(?:\w[\w.-]*/)*(?:CMakeLists\.txt|requirements[\w-]*\.txt|[Mm]akefile|` +
	`\w[\w.-]{0,80}\.(?:cuh?|c|cpp|cc|cxx|hh?|hpp|cl|comp|vert|frag|py|sh|cmake|conf|toml|ya?ml))`

// outputClue is a line that only a compiler, a debugger or Python prints.
const outputClue = `^\S+(:\d+)+: +(fatal )?(error|warning|note)\b|^\S+\(\d+\): +(error|warning)\b|` +
	`^Traceback \(most recent|^>>> |^=========|^\(\S*gdb\) |^@@ -\d`

var namesByTag = map[string]string{
	"c": cName, "cpp": cppName, "c++": cppName, "cuda": cudaName, "cu": cudaName, "opencl": kernelName,
	"glsl": shaderName,
	"py":   pythonName, "python": pythonName, "python3": pythonName,
	"cmake": cmakeName, "make": makeName, "makefile": makeName,
}

// A pastedFile is a block that holds code.
type pastedFile struct {
	postBlock
	language string // the usual name for such code
	name     string // empty until it has one
	code     code   // for C and its relatives
}

// SplitPost makes files of a post's code blocks, and keeps all else in post.md. It returns nil for text that
// is no post, or has no code. The name is that of the text's file, if it has one.
func (r Reader) SplitPost(name string, content []byte) repro.Files {
	if len(content) > maxPostBytes || name == cmakeName || !isProse(name) && !hasExtension(name, ".txt", "") {
		return nil
	}
	post := string(tidy.Text(content))
	blocks := blocksOf(post)
	if len(blocks) == 0 || !repro.IsText([]byte(post)) || r.quotesItsBlocks(post) {
		return nil
	}
	var pasted []*pastedFile
	for _, b := range blocks {
		parts := []postBlock{b}
		if b.isSession() {
			parts = b.shownFiles()
		}
		for _, part := range parts {
			if f := r.fileOf(part); f != nil {
				pasted = append(pasted, f)
			}
		}
	}
	nameFiles(pasted, commandsIn(post))
	pasted = slices.DeleteFunc(pasted, func(f *pastedFile) bool { return f.name == "" })
	if len(pasted) == 0 {
		return nil
	}
	files, prose := repro.Files{}, post
	for _, f := range slices.Backward(pasted) {
		files[f.name] = []byte(f.text)
		if f.end > 0 { // A session stays whole.
			prose = prose[:f.start] + prose[f.end:]
			post = fmt.Sprintf("%s(This code is now the file %s.)\n%s", post[:f.start], f.name, post[f.end:])
		}
	}
	if strings.TrimSpace(prose) != "" {
		files[postName] = []byte(post)
	}
	return files
}

// quotesItsBlocks reports whether the text is a program, whose fences are in a comment or a string.
func (r Reader) quotesItsBlocks(text string) bool {
	text = text[:min(len(text), maxClueBytes)]
	const mark = blockOpening + `|\[/code\]`
	asC, asPython := r.c(text), r.python(text)
	return strings.HasPrefix(text, "#!") || matches(mark, text) &&
		(asC.has(directiveClue) && !asC.has(mark) || asPython.has(pythonClue) && !asPython.has(mark))
}

// fileOf returns nil for a block of output or commands.
func (r Reader) fileOf(b postBlock) *pastedFile {
	// Code may quote an error in a comment or a string of its own language.
	if matches(outputClue, b.text) && r.c(b.text).has(outputClue) && r.python(b.text).has(outputClue) {
		return nil
	}
	f := &pastedFile{postBlock: b, language: r.language(b.text)}
	if tagged := namesByTag[b.tag()]; tagged == cudaName && isSource(f.language) || f.language == "" && !isC(tagged) {
		f.language = tagged
	} else if tagged == cppName && f.language == cName && !matches(`\*\s*\w+\s*=\s*[mc]alloc`, b.text) {
		f.language = cppName // Forums tag all C as C++, which would refuse malloc without a cast.
	}
	f.name = f.statedName()
	if f.name == "" && (f.language == "" || f.language == shellName && !strings.HasPrefix(b.text, "#!")) {
		return nil
	}
	if isC(cmp.Or(f.name, f.language)) {
		repaired, _ := tidy.Repair([]byte(b.text))
		f.code = r.c(string(repaired))
	}
	return f
}

// statedName looks on the fence, in a comment on the first line, and in the prose before.
func (f pastedFile) statedName() string {
	const named = `(?:^|[^\w./-])(` + fileName + `)(?:$|[^\w./-]|\.(?:\s|$))`
	inFence, inProse := captures(named, f.info), captures(named, f.lead)
	inComment := captures(`\A(?://|#|/\*)[ *=-]*(?i:file(?:name)?:? *)?(`+fileName+`)(?:$|[ :*])`, f.text)
	if len(inProse) > 1 || matches(`(?i)\b(output|prints?|log|error)s?\b`, f.lead) && f.language == "" {
		inProse = nil
	}
	for _, name := range slices.Concat(inFence, inComment, inProse) {
		if fs.ValidPath(name) && (f.suits(name) || slices.Contains(inFence, name)) {
			return name
		}
	}
	return ""
}

// suits keeps "run main.cu like this:" from naming the commands that follow.
func (f pastedFile) suits(name string) bool {
	switch {
	case isC(name):
		return isC(f.language)
	case hasExtension(name, ".py", ".sh"):
		return path.Ext(name) == path.Ext(f.language)
	}
	return f.language == "" || strings.EqualFold(path.Base(name), f.language) || path.Ext(name) == path.Ext(f.language)
}
