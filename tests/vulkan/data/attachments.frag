#version 450
layout(input_attachment_index = 1, binding = 0) uniform usubpassInput earlier;
layout(binding = 1) uniform sampler2DMS samples;
layout(binding = 2, rgb10_a2) uniform readonly image2D narrow;
layout(location = 0) out vec4 colour;
void main() { colour = subpassLoad(earlier) + texelFetch(samples, ivec2(0), 1) + imageLoad(narrow, ivec2(0)); }
