package propose

import (
	"path"
	"slices"
	"strings"
)

const (
	shaderName = "shader.comp" // for pasted GLSL
	// shaderClue is the first directive of a shader, which no C compiler knows.
	shaderClue     = `^\s*#\s*version +\d{3}\b`
	shaderCompiler = "glslangValidator"
)

// shaderExtensions are the stages that glslang tells by a file's name.
var shaderExtensions = []string{".comp", ".vert", ".frag", ".geom", ".tesc", ".tese"}

func isShader(name string) bool { return hasExtension(name, shaderExtensions...) }

// buildShaders makes the build begin by turning each shader into the SPIR-V file that the code opens.
func (p *proposal) buildShaders(in project) {
	shaders := keep(in.files.Names(), isShader)
	var opened []string
	for _, name := range in.files.Names() {
		if _, isCode := in.code[name]; isCode {
			opened = appendNew(opened, captures(`["'](?:\./)?(\w[\w./-]{0,80}\.spv)["']`, in.text(name))...)
		}
	}
	var steps []string
	for _, shader := range shaders {
		output := compiledName(shader, opened, len(shaders) == 1)
		if in.files[output] != nil {
			p.note("%s is built afresh from %s.", output, shader)
		}
		if folder := path.Dir(output); folder != "." && folder != path.Dir(shader) {
			steps = appendNew(steps, "mkdir -p "+shellPath(folder))
		}
		target := ""
		if matches(`^\s*#\s*extension +GL_KHR_shader_subgroup`, in.text(shader)) {
			target = " --target-env vulkan1.1"
		}
		steps = append(steps, shaderCompiler+" -V"+target+" "+shellPath(shader)+" -o "+shellPath(output))
		p.need("cmd:" + shaderCompiler)
	}
	if p.build != "" {
		steps = append(steps, p.build)
	}
	p.build = strings.Join(steps, " && ")
}

// compiledName picks among the names that the code opens: shader.comp.spv, shader.spv, or glslang's own comp.spv.
func compiledName(shader string, opened []string, onlyShader bool) string {
	base, stage := path.Base(shader), path.Ext(shader)
	for _, usual := range []string{base, strings.TrimSuffix(base, stage), stage[1:]} {
		if i := slices.IndexFunc(opened, func(name string) bool { return path.Base(name) == usual+".spv" }); i >= 0 {
			return opened[i]
		}
	}
	if onlyShader && len(opened) == 1 {
		return opened[0]
	}
	return shader + ".spv"
}

// shadersAlone proposes a build and no run, which is how a bug in the shader compiler shows.
func (p *proposal) shadersAlone(in project, shaders []string) {
	p.title = shaders[0]
	p.buildShaders(in)
	p.note("With no program to run the shader, this only builds, and needs no GPU. The Vulkan starter has one.")
}
