#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Result { uint total; };

void main() {
#if ATOMIC
  atomicAdd(total, 1);
#else
  total += 1;
#endif
}
