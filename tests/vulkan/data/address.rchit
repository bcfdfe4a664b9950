#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(buffer_reference) readonly buffer Colours { vec4 all[]; };
layout(push_constant) uniform Constants { Colours colours; };
layout(location = 0) rayPayloadInEXT vec4 colour;
void main() {
  traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
  colour += colours.all[gl_PrimitiveID];
}
