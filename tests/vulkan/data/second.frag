#version 450
layout(location = 0) out vec4 same;
layout(location = 1) out vec4 changed;

void main() {
    same = vec4(0, 0, 1, 1);
    changed = vec4(OFFSET, 0, 0, 1);
}
