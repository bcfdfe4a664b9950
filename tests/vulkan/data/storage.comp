#version 450
// Every sort of storage.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0, local_size_x = 4) in;
layout(constant_id = 1) const int HALF = 2;
layout(binding = 0) uniform Knobs { float known; layout(row_major) mat2x3 matrix; };
layout(binding = 1) buffer Data { float copied[3]; int64_t wide; float16_t narrow; uint open[]; };
layout(binding = 5) buffer Sized { int sized[2 * HALF]; };
layout(binding = 2, rgba8) uniform image2D picture;
layout(binding = 3, r32ui) uniform uimage3D counts;
layout(binding = 4, rg16f) uniform imageBuffer texels;
void main() {
  int me = int(gl_GlobalInvocationID.x);
  open[me] = me + OFFSET;
  sized[me] = -me;
  imageStore(picture, ivec2(me, 0), vec4(1.0, 0.0, 0.0, 1.0));
  imageAtomicAdd(counts, ivec3(0), 1u);
  imageStore(texels, me, vec4(-1.5));
  if (me == 0) {
    copied[0] = known;
    copied[1] = matrix[1][2];
    copied[2] = open.length();
    wide = -(1l << 60) - 1l;
    narrow = 0.25hf;
  }
}
