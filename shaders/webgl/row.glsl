#extension GL_ANGLE_multi_draw : require
// Where each draw's rows start, and then the rows. The attribute is the number of the call's first draw.
uniform highp usampler2D rows_of_draws;
layout(location = 15) in highp uint first_of_draws;
highp uint word_of_draws(highp uint at) { return texelFetch(rows_of_draws, ivec2(at & 255u, at >> 8), 0).x; }
highp uint draw_row() { return word_of_draws(word_of_draws(first_of_draws + uint(gl_DrawID)) + uint(gl_InstanceID)); }
