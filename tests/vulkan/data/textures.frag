#version 450
// Every sort of texture.
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler2D flats[2];
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCube cube;
layout(binding = 4) uniform sampler2DArray layers;
layout(binding = 5) uniform samplerCubeArray cubes;
layout(binding = 7) uniform sampler2DShadow shadow;
layout(set = 2, binding = 0) uniform isampler2D integers;
layout(set = 2, binding = 1) uniform samplerBuffer texels;
layout(set = 2, binding = 2) uniform texture2D image;
layout(set = 2, binding = 3) uniform sampler plain;
layout(set = 2, binding = 4) uniform texture2D depths;
layout(set = 2, binding = 5) uniform samplerShadow comparing;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 colour;
void main() {
  colour = texture(line, at.x) + texture(flats[1], at.xy) + textureLod(volume, at, 2.0) + texture(cube, at)
    + texture(layers, at) + texture(cubes, vec4(at, 3.0)) + texture(shadow, at)
    + vec4(texture(integers, at.xy)) / 100.0 + texelFetch(texels, 5) + texture(sampler2D(image, plain), at.xy)
    + texture(sampler2DShadow(depths, comparing), at);
  colour /= 11.0;
}
