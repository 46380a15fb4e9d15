// This shader as SPIR-V, one instruction a line, so that the self-test needs no shader compiler:
//
//   layout(local_size_x = 64) in;
//   layout(binding = 0) buffer Results { uint squares[]; };
//   void main() { uint i = gl_LocalInvocationIndex; squares[i] = i * i; }
#pragma once
#include <stdint.h>

enum {
  MAIN = 1, INDEX, RESULTS, VOID_TYPE, MAIN_TYPE, UINT, ARRAY, BLOCK, INPUT_POINTER, BLOCK_POINTER, UINT_POINTER, ZERO,
  START, I, SQUARE, ELEMENT, ID_BOUND
};

#define OP(code, ...) (1 + sizeof((int[]){__VA_ARGS__}) / sizeof(int)) << 16 | code, __VA_ARGS__
#define BARE_OP(code) 1 << 16 | code

static const uint32_t SQUARES[] = {
    0x07230203, 0x10000, 0, ID_BOUND, 0,             // SPIR-V 1.0
    OP(17, 1),                                       // Capability Shader
    OP(14, 0, 1),                                    // MemoryModel Logical GLSL450
    OP(15, 5, MAIN, 0x6e69616d, 0, INDEX),           // EntryPoint GLCompute "main"
    OP(16, MAIN, 17, 64, 1, 1),                      // ExecutionMode LocalSize
    OP(71, INDEX, 11, 29),                           // Decorate BuiltIn LocalInvocationIndex
    OP(71, ARRAY, 6, 4),                             // Decorate ArrayStride
    OP(72, BLOCK, 0, 35, 0),                         // MemberDecorate Offset
    OP(71, BLOCK, 3),                                // Decorate BufferBlock
    OP(71, RESULTS, 34, 0),                          // Decorate DescriptorSet
    OP(71, RESULTS, 33, 0),                          // Decorate Binding
    OP(19, VOID_TYPE),                               // TypeVoid
    OP(33, MAIN_TYPE, VOID_TYPE),                    // TypeFunction
    OP(21, UINT, 32, 0),                             // TypeInt
    OP(29, ARRAY, UINT),                             // TypeRuntimeArray
    OP(30, BLOCK, ARRAY),                            // TypeStruct
    OP(32, INPUT_POINTER, 1, UINT),                  // TypePointer Input
    OP(32, BLOCK_POINTER, 2, BLOCK),                 // TypePointer Uniform
    OP(32, UINT_POINTER, 2, UINT),                   // TypePointer Uniform
    OP(43, UINT, ZERO, 0),                           // Constant
    OP(59, INPUT_POINTER, INDEX, 1),                 // Variable Input
    OP(59, BLOCK_POINTER, RESULTS, 2),               // Variable Uniform
    OP(54, VOID_TYPE, MAIN, 0, MAIN_TYPE),           // Function
    OP(248, START),                                  // Label
    OP(61, UINT, I, INDEX),                          // Load
    OP(132, UINT, SQUARE, I, I),                     // IMul
    OP(65, UINT_POINTER, ELEMENT, RESULTS, ZERO, I), // AccessChain
    OP(62, ELEMENT, SQUARE),                         // Store
    BARE_OP(253),                                    // Return
    BARE_OP(56),                                     // FunctionEnd
};
