#version 450
// Each function of GLSL.std.450 on many operands within its domain.
layout(local_size_x = 256) in;
layout(set = 0, binding = 0) buffer Floats { float floats[256][48]; };
layout(set = 0, binding = 1) buffer Integers { uint integers[256][12]; };

void main() {
  uint i = gl_LocalInvocationIndex, bits = i * 2654435761u;
  float unit = (float(i) + 0.5) / 256.0, even = 2.0 * unit - 1.0, wide = even * 12.0, big = unit * 40.0;
  vec3 u = vec3(unit, even, 1.0), v = normalize(vec3(0.3, wide, -2.0));
  mat3 m = mat3(u + vec3(3, 0, 0), v + vec3(0, 3, 0), vec3(0.1, 0.2, 4.0));
  float whole;
  int power;
  floats[i] = float[](
    sin(wide), cos(wide), tan(even), asin(even), acos(even), atan(wide), atan(even, wide + 0.3),
    sinh(wide), cosh(wide), tanh(wide), asinh(even), acosh(1.0 + big), atanh(even),
    pow(big, even * 3.0), exp(wide), exp2(wide), log(big), log2(unit), sqrt(big), inversesqrt(big),
    radians(wide), degrees(even), fract(wide), floor(wide), roundEven(wide), modf(wide, whole), whole,
    frexp(wide, power), ldexp(even, power), mod(wide, 0.7), wide / big, mix(wide, big, unit),
    smoothstep(-0.3, 0.9, even), fma(even, 0.1, 0.3), length(u), distance(u, v), cross(u, v).y,
    reflect(u, v).x, refract(normalize(u), v, 0.4).z, faceforward(u, v, vec3(0, 0, 1)).x,
    determinant(m), inverse(m)[1][2], (m * m * u).y, unpackUnorm4x8(bits).y, unpackSnorm2x16(bits).x,
    unpackHalf2x16(bits & 0x3fff3fffu).y, float(bits), clamp(wide, -1.0, big));
  uint high, low;
  umulExtended(bits, bits, high, low);
  integers[i] = uint[](
    findMSB(int(bits)), findLSB(bits), bitfieldReverse(bits), bitCount(bits), high, uint(int(wide)),
    bitfieldExtract(int(bits), int(i % 20u), 9), bitfieldInsert(bits, i, 7, int(i % 20u)),
    int(bits) / (int(i) + 1), int(bits) >> (i % 32u), packUnorm4x8(vec4(u, 0.0)), packHalf2x16(u.xy));
}
