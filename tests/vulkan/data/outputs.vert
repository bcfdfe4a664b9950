#version 450
// Every sort of input and output that a vertex shader can have.
layout(location = 0) in ivec2 cell;
layout(location = 1) in vec3 position;
layout(location = 2) in mat2 turn;
layout(binding = 0) uniform Camera { layout(row_major) mat4 view; };
layout(location = 0) out vec2 turned[2];
layout(location = 2) flat out int kind;
layout(location = 3) out Block { vec3 place; flat uvec2 cell; } block;
void main() {
  gl_Position = view * vec4(position, 1.0);
  turned = vec2[](turn[0], turn * position.xy);
  kind = cell.x + OFFSET;
  block.place = position;
  block.cell = uvec2(cell);
}
