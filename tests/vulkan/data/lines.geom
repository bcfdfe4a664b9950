#version 450
layout(lines_adjacency) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in Block { vec2 offset; flat int count; } corners[];
layout(location = 1) out ivec2 counts;
void main() {
  for (int i = 0; i < 3; i++) {
    gl_Position = gl_in[i].gl_Position + corners[i].offset.xyxy;
    counts = ivec2(corners[3].count, i);
    EmitVertex();
  }
}
