#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 0) in vec2 shade;
layout(location = 1) perprimitiveEXT in vec2 tint;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(shade, tint); }
