uniform highp usampler2D TABLE;
highp uvec4 TABLE_uvec4(highp uint row, highp uint part) {
    highp uint at = row * TABLE_parts + part;
    return texelFetch(TABLE, ivec2(at & 2047u, at >> 11), 0);
}
highp vec4 TABLE_vec4(highp uint row, highp uint part) {
    return uintBitsToFloat(TABLE_uvec4(row, part));
}
highp mat4 TABLE_mat4(highp uint row, highp uint part) {
    return mat4(TABLE_vec4(row, part), TABLE_vec4(row, part + 1u),
                TABLE_vec4(row, part + 2u), TABLE_vec4(row, part + 3u));
}
