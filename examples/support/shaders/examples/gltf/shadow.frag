// Only depth, with a material's holes.
#include "examples/gltf/surface.glsl"

void main() {
    if (is_hole(base_color())) discard;
}
