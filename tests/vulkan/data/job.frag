#version 450
layout(binding = 1) uniform Tint { float tint[2]; };
layout(push_constant) uniform Level { int level; };
layout(location = 0) out vec4 colour;
void main() { colour = vec4(tint[0], tint[1], level / 255.0, 1); }
