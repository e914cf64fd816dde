// One more than the object's number, as four bytes.
#include "examples/gltf/surface.glsl"

void main() {
    if (is_hole(base_color())) discard;
    frag_color = vec4((uvec4(v_names.y + 1u) >> uvec4(0u, 8u, 16u, 24u)) % 256u) / 255.0;
}
