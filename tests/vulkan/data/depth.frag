#version 450
void main() { gl_FragDepth = 0.25 + 0.5 * OFFSET; }
