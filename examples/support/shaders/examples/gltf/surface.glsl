// What every pass needs of a material.
#include "examples/gltf/varyings.glsl"

uniform sampler2D color_map;

vec4 base_color() { return materials_vec4(v_names.x, 0u) * texture(color_map, v_uv) * v_color; }
bool is_hole(vec4 base) { return base.a < materials_vec4(v_names.x, 1u).w; }
