kernel void count(global int *values) { values[get_global_id(0)] = get_global_id(0); }

kernel void triple(global int *values) { values[get_global_id(0)] *= 3; }

kernel void mirror(global int *values) {
  int mine = values[get_global_id(0)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  values[get_global_id(0) ^ (get_local_size(0) - 1)] = mine;
}
