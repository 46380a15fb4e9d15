package propose_test

import "testing"

const (
	shader     = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {\n}\n"
	usesVulkan = "#include <vulkan/vulkan.h>\n"
)

func TestShadersAreBuiltUnderTheNamesThatTheProgramOpens(t *testing.T) {
	const needs = "[cmd:cc vulkan lib:vulkan cmd:glslangValidator] "
	const program = " && cc a.c -o main -lvulkan; ./main"
	wantProposals(t, map[string][]string{
		"[cmd:cc vulkan lib:vulkan] cc a.c -o main -lvulkan; ./main": {"a.c", "// cc a.c -lvulkan" + mainC},
		needs + "glslangValidator -V add.comp -o kernel.spv" + program: {
			"a.c", usesVulkan + `char *name = "./kernel.spv";` + mainC, "add.comp", shader,
		},
		needs + "mkdir -p out && glslangValidator -V a.comp -o out/a.spv && glslangValidator -V b.frag -o frag.spv" +
			program: {
			"a.c", usesVulkan + `char *names[] = {"frag.spv", "out/a.spv"};` + mainC, "a.comp", shader, "b.frag", shader,
		},
		"[cmd:glslangValidator] glslangValidator -V --target-env vulkan1.1 a.comp -o a.comp.spv; ": {
			"a.comp", "\ufeff#version 450\r\n#extension GL_KHR_shader_subgroup_basic : require\r\nvoid main() {}",
		},
	})
}
