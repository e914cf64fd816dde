// Shows the layers of an array texture or of a 3D one, each above the one before.
#include "dialect.glsl"

uniform highp sampler2DArray array;
uniform highp sampler3D volume;
uniform bool is_volume;
uniform vec2 size;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec3 texel = ivec3(pixel.x, pixel.y % int(size.y), pixel.y / int(size.y));
    frag_color = is_volume ? texelFetch(volume, texel, 0) : texelFetch(array, texel, 0);
}
