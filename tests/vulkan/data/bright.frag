#version 450
layout(location = 0) out vec4 colour;
void main() { colour = vec4(2 + OFFSET, -1, 0, 1); }
