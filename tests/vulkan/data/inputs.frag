#version 450
// Every sort of input and output that a fragment shader can have.
struct Light { vec3 colour; float power[2]; };
layout(location = 0) in vec2 uv;
layout(location = 0, component = 2) in float extra;
layout(location = 1) flat in ivec2 cell;
layout(location = 2) in mat2 turn;
layout(location = 4) in Light light;
layout(location = 7) in Block { vec4 tint; flat uint kind; } block;
layout(location = 9) flat in dvec3 wide;
layout(push_constant) uniform Pushed { float scale; layout(offset = 16) int count; } pushed;
layout(location = 0) out vec4 colour;
layout(location = 2) out vec2 pair;
layout(location = 3) out ivec4 numbers;
void main() {
  colour = vec4(uv, 0.0, 1.0);
  pair = turn * light.colour.xy * light.power[1] * block.tint.xy * extra * float(wide.z) * pushed.scale;
  numbers = ivec4(cell, block.kind, pushed.count);
}
