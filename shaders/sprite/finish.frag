// What comes after every sprite fragment shader.
#undef main

// Whether to premultiply the output, whether its colour shows without alpha, and the least that
// has to show of a pixel for it to be kept.
uniform vec3 sprite_output_options;

void main() {
    sprite_main();
    if (sprite_output_options.x > 0.5) frag_color.rgb *= frag_color.a;
#ifndef SPRITE_PLAIN
    vec4 shown = vec4(vec3(sprite_output_options.y), 1.0);
    if (dot(abs(frag_color), shown) < sprite_output_options.z) discard;
#endif
}
