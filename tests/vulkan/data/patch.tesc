#version 450
layout(vertices = 4) out;
layout(location = 0) in vec3 given[];
layout(location = 0) out vec3 passed[];
layout(location = 1) patch out mat2 shared_by_all;
void main() {
  passed[gl_InvocationID] = given[0];
  shared_by_all = mat2(given[1].x);
  gl_TessLevelOuter[gl_InvocationID] = 2;
}
