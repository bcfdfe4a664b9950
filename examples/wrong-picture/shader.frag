#version 450
layout(location = 0) out vec4 colour;
int lamps[3] = int[](0, 0, 0);

float stripe(float x) { return (int(x) & 8) == 0 ? 1.0 : 0.5; }

void main() {
  lamps[1] = 1;
  float light = 0.0;
  int at = 1;
  while (at <= 1) { if (lamps[at] <= 1) { int was = at; at++; light = float(lamps[was]); } }
  colour = vec4(light * stripe(gl_FragCoord.x), gl_FragCoord.y / 64.0, 0.25, 1.0);
}
