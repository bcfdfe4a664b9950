#version 450
layout(quads, fractional_odd_spacing, cw) in;
layout(location = 0) in vec3 passed[];
layout(location = 1) patch in uvec2 shared_by_all;
layout(location = 0) out float shade;
void main() {
  gl_Position = gl_in[0].gl_Position + vec4(passed[1] * gl_TessCoord, 0);
  shade = shared_by_all.y;
}
