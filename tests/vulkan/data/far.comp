#version 450
// No device has this many descriptor sets.
layout(set = 40, binding = 0) buffer B { int x; };
void main() { x = 1; }
