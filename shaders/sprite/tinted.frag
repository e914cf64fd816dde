void main() {
    frag_color = sprite_texel(v_uv) * v_tint;
}
